"""A finer spectrum, cut into overlapping tiles of the size that the detector takes."""

from collections.abc import Sequence

import numpy as np

from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import SIZES

MARGIN = 512
"""Bins at each end of a tile that are only there as context."""


def first_bins(zoom: int) -> range:
    return range(-MARGIN, zoom * BINS - MARGIN, BINS - 2 * MARGIN) if zoom > 1 else range(1)


def tiles_of(features: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each tile's features in a row, each bin's channels together. Without zoom there is one."""
    if (zoom := features[0].shape[1] // BINS) == 1:
        return [np.concatenate([level.T.ravel() for level in features])]
    return [
        np.concatenate(
            [
                level.T.take(np.arange(size) + first * size // BINS, axis=0, mode="wrap").ravel()
                for level, size in zip(features, SIZES, strict=True)
            ]
        )
        for first in first_bins(zoom)
    ]
