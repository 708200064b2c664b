"""Labelled windows, as training sees them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from paralimr.windows import as_planes
from paralimr_training.datasets.hdf5 import Block


class Examples(NamedTuple):
    windows: Tensor
    """float32 [count, 2, window]."""
    labels: Tensor
    """Positions in the model's list of classes."""
    snrs: Tensor

    @classmethod
    def empty(cls, window: int) -> "Examples":
        return cls(torch.empty(0, 2, window), torch.empty(0, dtype=torch.int64), torch.empty(0))

    @classmethod
    def from_blocks(cls, blocks: Iterable[Block], window: int) -> "Examples":
        parts = [(as_planes(block.windows), block.labels, block.snrs) for block in blocks]
        empty = [column.numpy() for column in cls.empty(window)]
        columns = (
            np.concatenate([first, *rest], dtype=first.dtype, casting="unsafe")
            for first, *rest in zip(empty, *parts, strict=True)
        )
        return cls(*(torch.from_numpy(np.ascontiguousarray(column)) for column in columns))

    def take(self, rows: Tensor | slice) -> "Examples":
        return Examples(*(column[rows] for column in self))

    def to(self, device: torch.device | str) -> "Examples":
        return Examples(*(column.to(device) for column in self))

    def joined(self, other: "Examples") -> "Examples":
        if not len(other.labels):
            return self
        return Examples(*map(torch.cat, zip(self, other.to(self.labels.device), strict=True)))
