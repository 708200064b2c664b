"""Temperature scaling, which makes a confidence of 90% mean right nine times in ten."""

import torch
from torch import Tensor
from torch.nn import functional


def fit_temperature(logits: Tensor, labels: Tensor) -> float:
    # Never far below 1: a small validation set without one error would ask for zero.
    candidates = [round(t, 3) for t in torch.logspace(-0.15, 1, 60).tolist()]
    return min(candidates, key=lambda t: functional.cross_entropy(logits / t, labels).item())


def fit_min_confidence(logits: Tensor, labels: Tensor) -> float:
    """The confidence below which to say unknown: it costs one right verdict in a hundred."""
    confidences, choices = logits.softmax(dim=1).max(dim=1)
    right = torch.cat([confidences[choices == labels], torch.zeros(1)])
    return round(min(right.quantile(0.01).item(), 0.5), 3)
