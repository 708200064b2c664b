"""A long FFT as two batches of short ones, which SciPy vectorises: about three times as fast."""

from functools import lru_cache

import numpy as np
from scipy import fft

ROWS = 256
SIZE_STEP = 1 << 15
"""Only multiples of this come up often enough to be worth a table of twiddles."""


@lru_cache(maxsize=20)
def _twiddles(size: int, is_inverse: bool) -> np.ndarray:
    turns = np.outer(np.arange(ROWS), np.arange(size // ROWS)) / size
    return np.exp((2j if is_inverse else -2j) * np.pi * turns).astype(np.complex64)


def _transformed(values: np.ndarray, is_inverse: bool) -> np.ndarray:
    """A grid that holds the result column by column. Only the forward transform is scaled."""
    transform = fft.ifft if is_inverse else fft.fft
    if len(values) % SIZE_STEP:
        return transform(values, fft.next_fast_len(len(values)), norm="forward")[None]
    columns = transform(values.reshape(ROWS, -1), axis=0, norm="forward")
    columns *= _twiddles(len(values), is_inverse)
    return transform(columns, axis=1, norm="forward", overwrite_x=True)


def inverse(bins: np.ndarray) -> np.ndarray:
    return _transformed(bins, is_inverse=True).T.ravel()


class Bins:
    """The transform of `samples`, padded to a fast size, and put in order only where asked."""

    def __init__(self, samples: np.ndarray) -> None:
        self._grid = _transformed(samples, is_inverse=False)

    def __len__(self) -> int:
        return self._grid.size

    def between(self, first: int, end: int) -> np.ndarray:
        """A copy. The numbers wrap round."""
        rows = len(self._grid)
        columns = np.arange(first // rows, -(-end // rows))
        bins = self._grid.take(columns, axis=1, mode="wrap").T.ravel()
        return bins[first % rows :][: end - first]
