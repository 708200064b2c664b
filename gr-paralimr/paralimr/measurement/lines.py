"""Spectral lines, by which a symbol clock shows in some function of the samples."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import fft, special

from paralimr import thresholds
from paralimr.dsp.spectrum import power_of, vertex

PADDING = 2
"""Bins to each that the longest burst resolves, so that little of a line falls between two."""


class Lines:
    """The summed periodograms of some bursts, less the mean of real ones, in cycles a sample."""

    def __init__(self, bursts: Sequence[np.ndarray]) -> None:
        self._size = size = fft.next_fast_len(PADDING * max(map(len, bursts)))
        self._powers, self._count = np.zeros(size, np.float32), len(bursts)
        for burst in bursts:
            self._powers += power_of(fft.fft(burst - burst.mean() * np.isrealobj(burst), size))

    def highest_between(
        self, low: float, high: float, odds: float = thresholds.LINE_ODDS
    ) -> float | None:
        """The line that stands highest over its own surroundings, unless chance could make it."""
        first = math.floor(max(low, -0.5) * self._size)
        count = math.ceil(min(high, 0.5) * self._size) + 1 - first
        if count < 1:
            return None
        block = thresholds.LINE_FLOOR_BINS
        blocks = -(-count // block)
        margin = (blocks * block - count) // 2
        near = self._powers.take(np.arange(blocks * block) + first - margin, mode="wrap")
        near = near.reshape(blocks, block)
        floors = np.partition(near, block // 2, axis=1)[:, block // 2, None]
        heights = (near / (floors + 1e-30)).ravel()[margin : margin + count]
        peak = int(heights.argmax())
        # By chance, a sum of periodograms has the gamma distribution.
        rare, usual = special.gammainccinv(self._count, [odds / count, 0.5])
        # Where the floor falls steeply, its own edge stands over the median of a block.
        nearby = self._powers.take(first + peak + np.arange(-block // 2, block // 2), mode="wrap")
        floor = np.sort(nearby.reshape(2, -1))[:, block // 4].max() / thresholds.LINE_SIDE_SLACK
        if min(heights[peak], nearby[block // 2] / (floor + 1e-30)) < rare / usual:
            return None
        around = nearby[block // 2 - 1 : block // 2 + 2]
        return (first + peak + vertex(*np.sqrt(around).tolist())) / self._size
