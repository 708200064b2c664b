"""When a signal is on. Lengths are in cycles: one cycle is the inverse of its bandwidth."""

import math
from statistics import median

import numpy as np

from paralimr import thresholds
from paralimr.dsp.spectrum import power_of


def find_bursts(
    samples: np.ndarray, samples_per_cycle: float, noise_power: float
) -> list[tuple[int, int]]:
    """Start and end of each burst. A signal that never lets up is one burst of the whole length."""
    return bursts_in(power_of(samples), samples_per_cycle, noise_power)


def bursts_in(
    power: np.ndarray, samples_per_cycle: float, noise_power: float
) -> list[tuple[int, int]]:
    """The same, from the signal's power over time."""
    step = max(1, round(thresholds.MARGIN_CYCLES * samples_per_cycle))
    count, reach = (
        len(power) // step,
        max(1, round(thresholds.SMOOTHING_CYCLES * samples_per_cycle / step)),
    )
    if count < 2 * reach:
        return [(0, len(power))]
    fine = np.einsum("ij->i", power[: count * step].reshape(count, step)) / np.float32(step)
    coarse = np.convolve(fine, np.full(reach, 1 / reach, np.float32), "valid")
    # Among many stretches of noise the quietest is far below the mean, so skip the lowest few.
    rank = int(thresholds.QUIET_QUANTILE * len(coarse))
    quiet = max(
        thresholds.QUIET_CORRECTION * float(np.partition(coarse, rank)[rank]), noise_power, 1e-20
    )
    loud = float(coarse.max())
    if loud < thresholds.BURST_CONTRAST * quiet:
        return [(0, len(power))]
    threshold = max(
        thresholds.EDGE_CONTRAST * quiet, (quiet * loud) ** 0.5 / 2, loud / thresholds.BURST_RANGE
    )
    (on,) = (coarse > threshold).nonzero()
    if not len(on):
        return [(0, len(power))]
    gap = thresholds.MIN_GAP_CYCLES * samples_per_cycle / step - reach
    edges = [0, *((on[1:] - on[:-1] > gap).nonzero()[0] + 1).tolist(), len(on)]
    firsts = on[edges[:-1]].tolist()
    least = min(loud, max(thresholds.BURST_CONTRAST * quiet, thresholds.EDGE_CONTRAST * threshold))
    bursts = []
    for first, after, edge, height in zip(
        firsts,
        [*firsts[1:], count],
        edges[1:],
        np.maximum.reduceat(coarse, firsts).tolist(),
        strict=True,
    ):
        # Smoothing blurred the edges; the unsmoothed power finds them again.
        own = fine[first : min(after, on[edge - 1] + reach)]
        (inside,) = (own > max(threshold, height / thresholds.EDGE_DEPTH)).nonzero()
        if height >= least and len(inside):
            start, end = first + int(inside[0]), first + int(inside[-1]) + 1
            bursts.append((start * step, len(power) if end == count else end * step))
    return bursts or [(0, len(power))]


def faint_burst_in(power: np.ndarray, cycles_per_step: float) -> tuple[int, int]:
    """The likeliest start and end of one burst that is too faint for `bursts_in`, or the whole.

    `power` is over that of the noise, and all that lies outside the burst must be just noise.
    """
    level = thresholds.FAINT_CONTRAST
    for _ in range(2):  # the second time, at the level that the first has found
        even_odds = math.log(level) * level / (level - 1)
        gains = np.concatenate([[0], np.cumsum(power - even_odds, dtype=np.float64)])
        end = int((gains - np.minimum.accumulate(gains)).argmax())
        start = int(gains[: end + 1].argmin())
        if not 0 < end - start < len(power) - thresholds.MIN_GAP_CYCLES / cycles_per_step:
            return 0, len(power)
        level = float(power[start:end].mean())
    inside, outside = end - start, len(power) - end + start
    rest = max((float(power.sum()) - level * inside) / outside, 1e-9)  # a dropout has no noise
    is_plain = _is_beyond_chance(level, rest, min(inside, outside) * cycles_per_step)
    is_burst = is_plain and level > thresholds.FAINT_CONTRAST * rest
    return (start, end) if is_burst and rest < thresholds.QUIET_CORRECTION else (0, len(power))


def without_blips(
    bursts: list[tuple[int, int]], power: np.ndarray, cycles_per_step: float, noise: float
) -> list[tuple[int, int]]:
    """Without those that noise may have made, if any other is plain. One at either end stays, as
    it may be the scrap of a longer one."""
    plain = [
        (start, end)
        for start, end in bursts
        if _is_beyond_chance(power[start:end].mean(), noise, (end - start) * cycles_per_step)
    ]
    if not plain:
        return bursts
    return [(a, b) for a, b in bursts if (a, b) in plain or not a or b == len(power)]


def _is_beyond_chance(power: float, noise: float, cycles: float) -> bool:
    return bool((power - noise) * cycles**0.5 > thresholds.FAINT_DEVIATIONS * noise)


def trimmed(
    bursts: list[tuple[int, int]], samples: np.ndarray, samples_per_cycle: float
) -> list[tuple[int, int]]:
    """Without a short silence at either end, which is too little of the whole to be found."""
    reach = round(2 * thresholds.SMOOTHING_CYCLES * samples_per_cycle)
    if bursts != [(0, len(samples))] or len(samples) < 2 * reach:
        return bursts
    least = power_of(samples[:: max(1, len(samples) // reach)]).mean() / thresholds.EDGE_SHARE
    head, tail = (int((power_of(end[:reach]) > least).argmax()) for end in (samples, samples[::-1]))
    slack = thresholds.MARGIN_CYCLES * samples_per_cycle
    return [(head * (head > slack), len(samples) - tail * (tail > slack))]


def as_trains(bursts: list[tuple[int, int]], samples_per_cycle: float) -> list[tuple[int, int]]:
    """Join each run of short bursts in quick succession."""
    usual = median(end - start for start, end in bursts)
    if usual > thresholds.PULSE_CYCLES * samples_per_cycle:
        return bursts
    runs = [[bursts[0]]]
    for burst in bursts[1:]:
        if burst[0] - runs[-1][-1][1] > thresholds.TRAIN_GAP_RATIO * usual:
            runs.append([])
        runs[-1].append(burst)
    trains = []
    for run in runs:
        trains += [(run[0][0], run[-1][1])] if len(run) >= thresholds.TRAIN_BURSTS else run
    return trains
