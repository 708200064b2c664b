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
    fine = power[: count * step].reshape(count, step) @ np.full(step, 1 / step, np.float32)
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
    gap = thresholds.MIN_GAP_CYCLES * samples_per_cycle / step - reach
    breaks = np.flatnonzero(np.diff(on) > gap)
    bursts = []
    for first, last in zip(on[np.r_[0, breaks + 1]], on[np.r_[breaks, -1]], strict=True):
        height = coarse[first : last + 1].max()
        if height >= min(
            loud, max(thresholds.BURST_CONTRAST * quiet, thresholds.EDGE_CONTRAST * threshold)
        ):
            # Smoothing blurred the edges; the unsmoothed power finds them again.
            inside = np.flatnonzero(
                fine[first : last + reach] > max(threshold, height / thresholds.EDGE_DEPTH)
            )
            start, end = first + inside[0], first + inside[-1] + 1
            bursts.append((int(start * step), len(power) if end == count else int(end * step)))
    return bursts


def as_trains(bursts: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Join each run of short bursts in quick succession."""
    usual = np.median([end - start for start, end in bursts])
    runs = [[bursts[0]]]
    for burst in bursts[1:]:
        if burst[0] - runs[-1][-1][1] > thresholds.TRAIN_GAP_RATIO * usual:
            runs.append([])
        runs[-1].append(burst)
    trains = []
    for run in runs:
        trains += [(run[0][0], run[-1][1])] if len(run) >= thresholds.TRAIN_BURSTS else run
    return trains
