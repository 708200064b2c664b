"""Which stretches of a look's tuned samples the model is shown."""

import math

import numpy as np

from paralimr import thresholds
from paralimr.dsp.slow_tones import sped_up


def windows_of(
    tuned: np.ndarray, bursts: list[tuple[int, int]], window: int, speed_up: int
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """With the span of tuned samples that each was made from."""
    spans = _window_spans(bursts, speed_up * window)
    windows = np.zeros((len(spans), window), np.complex64)
    for row, (start, end) in zip(windows, spans, strict=True):
        own = sped_up(tuned[start:end], speed_up) if speed_up > 1 else tuned[start:end]
        row[: len(own)] = own
    return windows, spans


def _window_spans(bursts: list[tuple[int, int]], window: int) -> list[tuple[int, int]]:
    """Evenly over the bursts. A short one is padded with zeros, and a mere scrap is left out."""
    least = min(thresholds.MIN_WINDOW_SHARE * window, max(end - start for start, end in bursts) / 2)
    spans = []
    for start, end in bursts:
        count = max(1, math.ceil((end - start) / window - thresholds.WINDOW_REST)) * (
            end - start >= least
        )
        firsts = _spread(start, max(start, end - window), count)
        spans += [(int(first), min(int(first) + window, end)) for first in firsts]
    chosen = _spread(0, len(spans) - 1, min(len(spans), thresholds.WINDOWS_PER_LOOK))
    return [spans[round(number)] for number in chosen]


def _spread(first: int, last: int, count: int) -> list[float]:
    return [first + (last - first) * number / max(1, count - 1) for number in range(count)]
