"""What every engine does."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np


class Engine(Protocol):
    name: str

    def logits(self, windows: np.ndarray) -> np.ndarray:
        """Map float32 [count, 2, window] to float32 [count, classes]. One thread at a time."""

    def logits_of_each(self, batches: Iterable[np.ndarray]) -> list[np.ndarray]:
        """An engine may work on one batch while the iterator makes the next."""
        return list(map(self.logits, batches))
