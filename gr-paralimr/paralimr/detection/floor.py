"""OFDM that fills the receiver's band looks just like its floor. Only a cyclic prefix tells."""

import numpy as np

from paralimr import thresholds
from paralimr.detection.spectrograms import Spectrograms
from paralimr.dsp import statistics
from paralimr.dsp.band import Band


class FloorTest:
    """Takes a stream's frames in order. The test is slow, so its answer stands for a while."""

    def __init__(self) -> None:
        self._band: Band | None = None
        self._frames_left = 0

    def signal_in(
        self, samples: np.ndarray, seen: Spectrograms, found_power: float
    ) -> tuple[Band, float] | None:
        """Its band and power. `found_power` is that of the signals that the detector found."""
        self._frames_left -= 1
        if self._frames_left > 0 and not self._band:
            return None
        spectrum = seen.powers[1].mean(axis=0, dtype=np.float64)
        power = float(spectrum.mean()) * seen.scale
        if found_power > thresholds.FLOOR_CLEAR_SHARE * power:
            self._band = None
        elif self._frames_left <= 0:
            self._band = _prefixed_band(samples / np.float32(seen.scale**0.5), spectrum)
        if self._frames_left <= 0:
            self._frames_left = thresholds.FLOOR_TEST_FRAMES[bool(self._band)]
        return self._band and (self._band, power)


def _prefixed_band(samples: np.ndarray, spectrum: np.ndarray) -> Band | None:
    shares = np.cumsum(spectrum) / spectrum.sum()
    tails = (thresholds.FLOOR_TAIL_SHARE, 1 - thresholds.FLOOR_TAIL_SHARE)
    band = Band(*(np.searchsorted(shares, tails) / len(shares) - 0.5).tolist())
    samples = samples - samples.mean()
    if not band.width or not statistics.is_gaussian(samples, len(samples) * band.width):
        return None
    return band if statistics.has_cyclic_prefix(samples, 1 / band.width) else None
