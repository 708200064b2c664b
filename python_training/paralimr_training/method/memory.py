"""The exemplar memory: the few windows of each class that later stages replay."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from paralimr_training.datasets.examples import Examples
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


def choose_exemplars(
    network: Network,
    examples: Examples,
    per_class: int,
    herding: str = "class",
    features: Tensor | None = None,
) -> Examples:
    """Herd each class, or each of its SNRs for a fair share of the budget.

    The windows keep their SNRs, which substitution needs. Give their `features` if known.
    """
    chosen = [torch.empty(0, dtype=torch.int64)]
    for label in examples.labels.unique() if per_class else ():
        rows = (examples.labels == label).nonzero().squeeze(1)
        own = network.features(examples.windows[rows]) if features is None else features[rows]
        directions = functional.normalize(own, dim=1).cpu().numpy()
        levels = examples.snrs[rows].numpy() * (herding == "snr")
        # Evenly spaced in order of SNR, the budget falls on each level as the class itself does.
        marks = (np.arange(min(per_class, len(rows))) + 0.5) * max(1, len(rows) / per_class)
        for level, count in Counter(np.sort(levels)[marks.astype(int)].tolist()).items():
            places = np.flatnonzero(levels == level)
            chosen.append(rows[places[herd(directions[places], count)]])
    return examples.take(torch.cat(chosen))
