"""When a signal is on. Lengths are in cycles: one cycle is the inverse of its bandwidth."""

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
    on = np.flatnonzero(coarse > threshold)
    if not len(on):
        return [(0, len(power))]
    gap = thresholds.MIN_GAP_CYCLES * samples_per_cycle / step - reach
    breaks = np.flatnonzero(np.diff(on) > gap)
    firsts, lasts = on[np.append(0, breaks + 1)], on[np.append(breaks, -1)]
    heights = np.maximum.reduceat(coarse, firsts)
    least = min(loud, max(thresholds.BURST_CONTRAST * quiet, thresholds.EDGE_CONTRAST * threshold))
    # Smoothing blurred the edges; the unsmoothed power finds them again.
    owners = np.searchsorted(firsts, np.arange(count), "right") - 1
    is_on = fine > np.maximum(threshold, heights / thresholds.EDGE_DEPTH)[owners]
    inside = np.flatnonzero(
        is_on
        & (owners >= 0)
        & (np.arange(count) < lasts[owners] + reach)
        & (heights >= least)[owners]
    )
    if not len(inside):
        return [(0, len(power))]
    changes = np.flatnonzero(np.diff(owners[inside]))
    starts, ends = inside[np.append(0, changes + 1)], inside[np.append(changes, -1)] + 1
    return list(
        zip(
            (starts * step).tolist(),
            np.where(ends == count, len(power), ends * step).tolist(),
            strict=True,
        )
    )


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
    usual = np.median([end - start for start, end in bursts])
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
