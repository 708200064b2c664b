"""Two kinds of signal have the spectrum of a receiver's own faults, so only their samples tell.

One that fills the filter looks like its noise, but has level peaks or a cyclic prefix. Speech on a
carrier at the very centre looks like a DC offset among spurs, but is in step with that carrier.
"""

import numpy as np

from paralimr import thresholds
from paralimr.detection.spectrograms import Spectrograms
from paralimr.dsp import statistics
from paralimr.dsp.band import Band
from paralimr.dsp.spectrum import power_of, without_tails
from paralimr.measurement.clipping import is_clipped

TESTED_SAMPLES = 4096


class FloorTest:
    """Takes a stream's frames in order. The search for a prefix is slow, so its answer stands."""

    def __init__(self) -> None:
        self._prefixed: Band | None = None
        self._frames_left = 0

    def signal_in(self, samples: np.ndarray, seen: Spectrograms, found_power: float) -> Band | None:
        """`found_power` is that of the signals that the detector has plainly found."""
        self._frames_left -= 1
        spectrum = seen.powers[1].mean(axis=0, dtype=np.float64)
        some, core = _thinned(samples), _band_of(spectrum, thresholds.FLOOR_CORE_SHARE)
        if band := _sidebands_of_dc(some, spectrum, core, len(samples)):
            return band
        # No filter leaves most of the power at the band's two edges. A signal across them does.
        is_across = core.width > thresholds.WRAPPED_WIDTH
        is_found = found_power > thresholds.FLOOR_CLEAR_SHARE * float(spectrum.mean()) * seen.scale
        if is_found or is_across:
            self._prefixed = None
            return None
        if self._frames_left <= 0:
            scaled = samples / np.float32(seen.scale**0.5)
            self._prefixed = _prefixed_band(scaled, _hump_of(spectrum, core))
            self._frames_left = thresholds.FLOOR_TEST_FRAMES[bool(self._prefixed)]
        return self._prefixed or _keyed_band(samples, some, spectrum, core)


def _band_of(spectrum: np.ndarray, tail_share: float) -> Band:
    low, high = without_tails(spectrum, tail_share)
    return Band((low - 1) / len(spectrum) - 0.5, high / len(spectrum) - 0.5)


def _hump_of(spectrum: np.ndarray, core: Band) -> Band:
    """Without the noise or splatter that lies far from its core."""
    near = Band.around(core.centre, min(thresholds.FLOOR_CORE_RATIO * core.width, 0.999))
    return _band_of(spectrum, thresholds.FLOOR_TAIL_SHARE).within(near)


def _prefixed_band(samples: np.ndarray, band: Band) -> Band | None:
    samples = samples - samples.mean()
    if not statistics.is_gaussian(samples, len(samples) * band.width):
        return None
    return band if statistics.has_cyclic_prefix(samples, 1 / band.width) else None


def _sidebands_of_dc(some: np.ndarray, spectrum: np.ndarray, core: Band, count: int) -> Band | None:
    rest = some - (mean := some.mean())
    power, turned = float(power_of(rest).mean()), rest * mean.conjugate()
    in_step = abs(float((turned * turned).real.mean()))
    if abs(mean) ** 2 < power or in_step <= thresholds.IN_STEP_SHARE * power * abs(mean) ** 2:
        return None
    # Dropouts and gain steps keep in step with a DC offset too, but rarely or slowly, and noise
    # that is clipped on one side does so over the whole band.
    band = _over_the_floor(spectrum)
    is_fast = min(core.width, band.width) * count > thresholds.FLOOR_CYCLES
    is_sound = statistics.kurtosis(rest) < thresholds.SPEECH_KURTOSIS and not _is_coarse(some)
    return band if is_fast and is_sound and band.width < 2 * thresholds.FLOOR_WIDTH else None


def _is_coarse(some: np.ndarray) -> bool:
    return len(np.unique(some.real)) < thresholds.FLOOR_LEVELS


def _keyed_band(
    samples: np.ndarray, some: np.ndarray, spectrum: np.ndarray, core: Band
) -> Band | None:
    if not statistics.has_level_peaks(varying := some - some.mean()):
        return None
    # A DC offset that steps has level peaks too, and so has noise that a converter has levelled.
    was_clipped, is_at_dc = is_clipped(samples), core.holds(0)
    is_slow = core.width * len(samples) <= thresholds.FLOOR_CYCLES
    if is_at_dc and (is_slow or was_clipped or _is_coarse(some)):
        return None
    least, most = thresholds.FLOOR_CLEAR_SHARE, 1 / thresholds.FLOOR_FLATNESS
    has_floor = least * spectrum.mean() < np.median(spectrum) < most * spectrum.max()
    # Unless that floor is its own, it stands in noise, where the detector sees it better.
    if has_floor and statistics.kurtosis(varying) > thresholds.STEADY_ENVELOPE_KURTOSIS:
        return None
    return _hump_of(spectrum, core) if was_clipped else _over_the_floor(spectrum)


def _thinned(samples: np.ndarray) -> np.ndarray:
    some = samples[:: -(-len(samples) // TESTED_SAMPLES) | 1].copy()
    return some / max(np.abs(some.view(np.float32)).max(), np.finfo(np.float32).tiny)


def _over_the_floor(spectrum: np.ndarray) -> Band:
    floor = np.quantile(spectrum, thresholds.FLOOR_QUANTILE)
    return _band_of((spectrum - floor).clip(0) + 1e-30, thresholds.TAIL_SHARE)
