"""A finer spectrum, cut into overlapping tiles of the size that the detector takes."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from paralimr.detection.arrays import HOST, Array, Arrays
from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import SIZES

MARGIN = 512
"""Bins at each end of a tile that are only there as context."""


def first_bins(zoom: int) -> range:
    return range(-MARGIN, zoom * BINS - MARGIN, BINS - 2 * MARGIN) if zoom > 1 else range(1)


def tiles_of(features: Sequence[Array], arrays: Arrays = HOST) -> Array:
    """A row for each tile of each frame, each bin's channels together. Without zoom it has one."""
    zoom, rows = features[0].shape[2] // BINS, []
    for level, size in zip(features, SIZES, strict=True):
        by_bin = level.swapaxes(1, 2)
        tiled = by_bin if zoom == 1 else by_bin[:, arrays.put(_bins_of_tiles(zoom, size))]
        rows.append(tiled.reshape(-1, size * level.shape[1]))
    return arrays.xp.concatenate(rows, axis=1)


@cache
def _bins_of_tiles(zoom: int, size: int) -> np.ndarray:
    firsts = np.array(first_bins(zoom)) * size // BINS
    return (firsts[:, None] + np.arange(size)) % (zoom * size)
