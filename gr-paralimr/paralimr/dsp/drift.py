"""Drift that is so fast that it shows in the centre of a signal's spectrum."""

import numpy as np

from paralimr import thresholds

BLOCKS = 12


def steadied(samples: np.ndarray, width: float) -> np.ndarray:
    """Without it, if the centre moves along a straight line. `width` is in cycles a sample."""
    size = (len(samples) - 1) // BLOCKS
    if size * width < thresholds.SMOOTHING_CYCLES:
        return samples
    later, earlier = (samples[first:][: BLOCKS * size].reshape(BLOCKS, -1) for first in (1, 0))
    centres = np.angle(np.einsum("bt,bt->b", later, earlier.conj())) / (2 * np.pi)
    times = np.linspace(-0.5, 0.5, BLOCKS)
    moved = float(times @ centres / (times @ times))
    least, most = (share * width for share in thresholds.STEADIED_SHARES)
    scatter = float((centres - moved * times).std())
    if not max(least, thresholds.DRIFT_SCATTERS * scatter) < abs(moved) < most:
        return samples
    rate = moved / ((BLOCKS - 1) * size)
    radians = np.pi * rate * np.square(np.arange(len(samples)) - len(samples) / 2)
    return samples * np.exp(-1j * radians).astype(np.complex64)
