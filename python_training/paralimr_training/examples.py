"""Labelled windows, as training sees them."""

from typing import NamedTuple

import torch
from torch import Tensor


class Examples(NamedTuple):
    windows: Tensor
    """float32 [count, 2, window]."""
    labels: Tensor
    """Positions in the model's list of classes."""
    snrs: Tensor

    @classmethod
    def empty(cls, window: int) -> "Examples":
        return cls(torch.empty(0, 2, window), torch.empty(0, dtype=torch.int64), torch.empty(0))

    def take(self, rows: Tensor) -> "Examples":
        return Examples(*(column[rows] for column in self))

    def to(self, device: torch.device | str) -> "Examples":
        return Examples(*(column.to(device) for column in self))

    def joined(self, other: "Examples") -> "Examples":
        if not len(other.labels):
            return self
        return Examples(*map(torch.cat, zip(self, other.to(self.labels.device), strict=True)))
