"""Whether a receiver's converter was overdriven."""

import numpy as np

from paralimr import thresholds

STRIDE = 5
"""Odd, so that both I and Q are seen."""


def is_clipped(samples: np.ndarray) -> bool:
    """Clipping piles values up at the very limit. A clean signal has more just below its peak."""
    parts = samples.view(np.float32)[::STRIDE].copy()
    for side in (parts, -parts):
        limit = side.max(initial=0)
        at_limit = np.count_nonzero(side == limit)
        if limit and at_limit > max(
            thresholds.CLIPPED_SHARE * len(parts), thresholds.CLIPPED_COUNT
        ):
            below = np.count_nonzero(side > (1 - thresholds.NEAR_PEAK_SHARE) * limit) - at_limit
            if 0 < below < at_limit:
                return True
    return False
