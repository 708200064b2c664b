"""The exemplar memory: the few windows of each class that later stages replay."""

import numpy as np
import torch
from torch.nn import functional

from paralimr_training.examples import Examples
from paralimr_training.network.paralimr_network import Network


def herd(features: np.ndarray, count: int) -> np.ndarray:
    """iCaRL's choice: add the row that brings the chosen rows' mean closest to the mean of all."""
    mean = features.mean(axis=0)
    half_norms = (features * features).sum(axis=1) / 2
    shortfall = np.zeros_like(mean)
    chosen = np.empty(min(count, len(features)), np.int64)
    for number in range(len(chosen)):
        shortfall += mean
        chosen[number] = row = np.argmin(half_norms - features @ shortfall)
        shortfall -= features[row]
        half_norms[row] = np.inf
    return chosen


def choose_exemplars(network: Network, examples: Examples, per_class: int) -> Examples:
    """Herd each class of `examples`. The windows keep their SNRs, which substitution needs."""
    chosen = [torch.empty(0, dtype=torch.int64)]
    for label in examples.labels.unique() if per_class else ():
        rows = (examples.labels == label).nonzero().squeeze(1)
        features = functional.normalize(network.features(examples.windows[rows]), dim=1)
        chosen.append(rows[herd(features.cpu().numpy(), per_class)])
    return examples.take(torch.cat(chosen))
