"""Between complex samples, the engines' [count, 2, window] layout, and probabilities."""

import numpy as np


def as_planes(windows: np.ndarray) -> np.ndarray:
    """View complex64 [count, window] as float32 [count, 2, window]."""
    return windows.view(np.float32).reshape(*windows.shape, 2).transpose(0, 2, 1)


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
