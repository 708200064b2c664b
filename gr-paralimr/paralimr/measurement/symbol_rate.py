"""The symbol clock of tuned bursts. Rates and widths are in cycles a sample of those."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.dsp.spectrum import power_of
from paralimr.dsp.statistics import kurtosis
from paralimr.measurement.frequency import symbol_means
from paralimr.measurement.lines import Lines


class Steps(NamedTuple):
    rate: float
    """Of the grid that every change falls on."""
    to_a_symbol: int
    """RTTY's stop bit is a symbol and a half, so its grid has two steps to a symbol."""


def of_pulses(bursts: Sequence[np.ndarray], width: float) -> float | None:
    """PSK and QAM: the power swells at each symbol, by as much as the band's edges overlap."""
    lines = Lines([power_of(_whitened(burst, width)) for burst in bursts])
    low, high = (ratio * width for ratio in thresholds.PULSE_RATE_WIDTHS)
    rate = lines.highest_between(low, high)
    if not rate:
        return None
    # Square pulses show the clock's harmonics too. Any pulse's power over its density is the rate.
    powers = power_of(fft.fft(bursts[0], fft.next_fast_len(len(bursts[0]))))
    reach = max(1, round(len(powers) * rate / 8))
    density = np.median(powers.take(range(-reach, reach), mode="wrap")) / np.log(2)
    return rate / max(1, round(float(rate * density / powers.mean())))


def is_overtone(bursts: Sequence[np.ndarray], rate: float) -> bool:
    """Whether the power also swells at a whole fraction of `rate`, as that of long pulses does."""
    lines = Lines([power_of(burst) for burst in bursts])
    lower = lines.highest_between(*(share * rate for share in thresholds.FUNDAMENTAL_SHARES))
    return bool(lower and _is_harmonic(lower, rate))


def of_offset_pulses(bursts: Sequence[np.ndarray], width: float) -> float | None:
    """Offset QPSK and MSK: the square has two lines, a bit rate apart. Return that."""
    low, high = (ratio * width for ratio in thresholds.SQUARED_LINE_WIDTHS)
    for parts in thresholds.SQUARED_LINE_PARTS:
        lines = Lines([part for burst in bursts for part in np.array_split(burst * burst, parts)])
        upper, lower = lines.highest_between(low, high), lines.highest_between(-high, -low)
        if upper and lower and abs(upper + lower) < thresholds.SQUARED_LINE_SKEW * (upper - lower):
            return upper - lower
    return None


def of_steps(levels: Sequence[np.ndarray]) -> Steps | None:
    """Of a frequency or an amplitude that holds for a symbol, and changes only between two."""
    dwell = _dwell(max(levels, key=len))
    span = max(1, round(thresholds.STEP_SPAN * dwell))
    if not (totals := [np.cumsum(each - each.mean()) for each in levels if len(each) > 4 * dwell]):
        return None
    lines = Lines([np.square(_changes(_changes(total, span), span)) for total in totals])
    low, high = (ratio / dwell for ratio in thresholds.STEP_RATE_RATIOS)
    if not (rate := lines.highest_between(low, high)):
        return None
    # Data that repeats has lines of its own. Only at the true rate do symbols keep to a few levels.
    near = 1 + thresholds.RATE_AGREEMENT
    rivals = lines.highest_between(low, rate / near), lines.highest_between(rate * near, high)
    if others := [each for each in rivals if each and not _is_harmonic(each, rate)]:
        rate = min([rate, *others], key=partial(_spread_of_symbols, max(levels, key=len)))
    span = max(span, round(thresholds.RUN_SPAN / rate))
    crossings = (np.diff(_changes(total, span) > 0).nonzero()[0] for total in totals)
    if len(runs := np.sort(np.concatenate(list(map(np.diff, crossings))))) < thresholds.MIN_STEPS:
        return None
    # Sudden steps make every harmonic of the clock as strong. The usual short run tells which.
    return Steps(rate, max(1, round(runs[int(thresholds.SHORT_RUN_QUANTILE * len(runs))] * rate)))


def _is_harmonic(rate: float, other: float) -> bool:
    ratio = max(rate, other) / min(rate, other)
    return abs(ratio / round(ratio) - 1) < thresholds.RATE_AGREEMENT


def _spread_of_symbols(level: np.ndarray, rate: float) -> float:
    """Their kurtosis: 1 for two levels, 1.64 for four, and over 2 if the timing is wrong."""
    means = symbol_means(level, rate)
    return kurtosis(means - means.mean())


def _changes(values: np.ndarray, span: int) -> np.ndarray:
    return values[span:] - values[:-span]


def _dwell(level: np.ndarray) -> float:
    """Roughly a symbol's length in samples: the level's likeness to itself falls to nothing over
    that. Noise raises the first few delays, so the slope is taken again from further on."""
    size = fft.next_fast_len(len(level) * 5 // 4, real=True)
    likeness = fft.irfft(power_of(fft.rfft(level - level.mean(), size)))[: len(level) // 4 + 2]
    dwell = 4
    for _ in range(3):
        first = max(1, dwell // 4)
        dwell = first + 2 * int((likeness[first:] < likeness[first] / 2).argmax())
    return dwell


def _whitened(burst: np.ndarray, width: float) -> np.ndarray:
    """With the band's edges raised towards its middle, where the clock's line comes from."""
    bins = fft.fft(burst, fft.next_fast_len(len(burst)))
    pool = max(4, round(len(bins) * width / thresholds.WHITENED_BANDS))
    powers = np.add.reduceat(power_of(bins), np.arange(0, len(bins) - pool + 1, pool))
    gains = (powers + powers.max() / thresholds.WHITENED_RANGE + 1e-30) ** -0.5
    places = (np.arange(len(powers)) + 0.5) * pool
    return fft.ifft(bins * np.interp(np.arange(len(bins)), places, gains).astype("f"))[: len(burst)]
