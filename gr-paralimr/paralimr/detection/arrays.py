"""Where the front end's arithmetic is done: in NumPy, or in PyTorch beside a GPU's engine.

That arithmetic is written once, in the calls that both have. Here are the few that differ.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

Array = Any


class Arrays:
    """NumPy's."""

    xp: Any = np
    at_least: Any = np.maximum
    at_most: Any = np.minimum
    """NumPy's `clip` takes ten times as long to call."""
    batch_samples = 1 << 18
    """The detector gets this many at once, where a caller has pushed them."""

    def put(self, array: np.ndarray) -> Array:
        return array

    def fetched(self, arrays: Sequence[Array]) -> list[np.ndarray]:
        return list(arrays)

    def empty(self, shape: Sequence[int], dtype: Any) -> Array:
        return np.empty(shape, dtype)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype)

    def fft(self, rows: Array, may_overwrite: bool) -> Array:
        return fft.fft(rows, overwrite_x=may_overwrite)

    def ranked(self, rows: Array, rank: int) -> Array:
        """Of each row, the value that has `rank` smaller ones."""
        return np.partition(rows, rank)[:, rank]

    def windows(self, samples: Array, size: int, hop: int) -> Array:
        return sliding_window_view(samples, size)[::hop]


class Tensors(Arrays):
    batch_samples = 1 << 21

    def __init__(self, device: Any) -> None:
        import torch

        self.xp, self._device = torch, device
        self.at_least, self.at_most = torch.clamp_min, torch.clamp_max

    def put(self, array: np.ndarray) -> Array:
        return self.xp.from_numpy(array).to(self._device)

    def fetched(self, arrays: Sequence[Array]) -> list[np.ndarray]:
        # Without blocking, they come by way of pinned memory, which is several times as fast.
        on_host = [array.to("cpu", non_blocking=True) for array in arrays]
        if self._device.type == "cuda":
            self.xp.cuda.current_stream(self._device).synchronize()
        return [array.numpy() for array in on_host]

    def empty(self, shape: Sequence[int], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self._device)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.to(dtype)

    def fft(self, rows: Array, may_overwrite: bool) -> Array:
        return self.xp.fft.fft(rows)

    def ranked(self, rows: Array, rank: int) -> Array:
        return rows.sort().values[:, rank]

    def windows(self, samples: Array, size: int, hop: int) -> Array:
        return samples.unfold(0, size, hop)


HOST = Arrays()
