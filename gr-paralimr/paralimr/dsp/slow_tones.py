"""FSK whose shift is so wide for its speed that a window would hold only a symbol or two."""

import numpy as np

from paralimr import thresholds
from paralimr.dsp import statistics


def speed_up_for(burst: np.ndarray, samples_per_cycle: float) -> int:
    """How many times faster its keying should be played. 1 if it is not such a signal."""
    step = round(thresholds.MARGIN_CYCLES * samples_per_cycle)
    offsets = np.angle(_turns(burst, step)) * samples_per_cycle / (2 * np.pi)
    crossings = np.count_nonzero(np.diff(offsets > 0))
    if crossings < thresholds.MIN_TONE_CHANGES or np.abs(offsets).mean() < thresholds.TONE_OFFSET:
        return 1
    dwell = len(burst) / samples_per_cycle / crossings
    if (
        dwell < thresholds.MAX_DWELL_CYCLES
        or statistics.kurtosis(burst) > thresholds.STEADY_KURTOSIS
    ):
        return 1
    return int(2 * dwell / thresholds.MAX_DWELL_CYCLES)


def sped_up(samples: np.ndarray, factor: int) -> np.ndarray:
    """The same tones in the same order, each held for a `factor`th of the time."""
    turns = _turns(samples, factor)
    return np.sqrt(np.abs(turns) / factor) * np.exp(1j * np.cumsum(np.angle(turns), dtype=float))


def _turns(samples: np.ndarray, count: int) -> np.ndarray:
    """The phase steps between samples, as phasors, summed `count` at a time."""
    steps = samples[1:] * samples[:-1].conj()
    return steps[: len(steps) // count * count].reshape(-1, count).sum(axis=1)
