"""A signal that fills the receiver's filter has the spectrum of the filter's own noise.

Only the samples tell them apart: keying by its level peaks, and OFDM by its cyclic prefix.
"""

import numpy as np

from paralimr import thresholds
from paralimr.detection.spectrograms import Spectrograms
from paralimr.dsp import statistics
from paralimr.dsp.band import Band
from paralimr.measurement.clipping import is_clipped

TESTED_SAMPLES = 4096


class FloorTest:
    """Takes a stream's frames in order. The search for a prefix is slow, so its answer stands."""

    def __init__(self) -> None:
        self._prefixed: Band | None = None
        self._frames_left = 0

    def signal_in(self, samples: np.ndarray, seen: Spectrograms, found_power: float) -> Band | None:
        """`found_power` is that of the signals that the detector is sure of."""
        self._frames_left -= 1
        spectrum = seen.powers[1].mean(axis=0, dtype=np.float64)
        if found_power > thresholds.FLOOR_CLEAR_SHARE * float(spectrum.mean()) * seen.scale:
            self._prefixed = None
            return None
        if self._frames_left <= 0:
            self._prefixed = _prefixed_band(samples / np.float32(seen.scale**0.5), spectrum)
            self._frames_left = thresholds.FLOOR_TEST_FRAMES[bool(self._prefixed)]
        return self._prefixed or _keyed_band(samples, spectrum, seen.scale)


def _band_of(spectrum: np.ndarray, tail_share: float) -> Band:
    shares = np.cumsum(spectrum) / spectrum.sum()
    low, high = np.searchsorted(shares, (tail_share, 1 - tail_share)).tolist()
    return Band((low - 0.5) / len(shares) - 0.5, (high + 0.5) / len(shares) - 0.5)


def _hump_of(spectrum: np.ndarray) -> Band:
    """Without the noise or splatter that lies far from its core."""
    core = _band_of(spectrum, thresholds.FLOOR_CORE_SHARE)
    near = Band.around(core.centre, min(thresholds.FLOOR_CORE_RATIO * core.width, 0.999))
    return _band_of(spectrum, thresholds.FLOOR_TAIL_SHARE).within(near)


def _prefixed_band(samples: np.ndarray, spectrum: np.ndarray) -> Band | None:
    band, samples = _hump_of(spectrum), samples - samples.mean()
    if not statistics.is_gaussian(samples, len(samples) * band.width):
        return None
    return band if statistics.has_cyclic_prefix(samples, 1 / band.width) else None


def _keyed_band(samples: np.ndarray, spectrum: np.ndarray, scale: float) -> Band | None:
    some = samples[:: -(-len(samples) // TESTED_SAMPLES) | 1] / np.float32(scale**0.5)
    if not statistics.has_level_peaks(some - some.mean()):
        return None
    core = _band_of(spectrum, thresholds.FLOOR_CORE_SHARE)
    is_central = core.low < 0 < core.high
    if is_central and core.width * len(samples) < thresholds.FLOOR_CYCLES:
        return None  # a DC offset that steps or wanders
    if is_clipped(samples) or len(np.unique(some.real)) < thresholds.FLOOR_LEVELS:
        return None if is_central else _hump_of(spectrum)  # a converter levels noise's peaks too
    floor = np.quantile(spectrum, thresholds.FLOOR_QUANTILE)
    return _band_of((spectrum - floor).clip(0) + 1e-30, thresholds.TAIL_SHARE)
