"""What every engine does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np


class Engine(ABC):
    name: str
    device: Any = None
    """PyTorch's, if it has `logits_on_device`."""

    @abstractmethod
    def logits(self, windows: np.ndarray) -> np.ndarray:
        """Map float32 [count, 2, window] to float32 [count, classes]. One thread at a time."""

    def logits_of_each(self, batches: Iterable[np.ndarray]) -> list[np.ndarray]:
        """An engine may work on one batch while the iterator makes the next."""
        return list(map(self.logits, batches))

    def logits_on_device(self, pairs: Any) -> Any:
        """From a tensor of [count, window, 2] to one of logits, both on its `device`."""
        raise NotImplementedError
