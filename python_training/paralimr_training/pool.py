"""All that one stage may see: its new classes' training windows and the exemplars.

Batches, donors and references come from here and nowhere else, so neither a test window nor a
discarded old one can reach training.
"""

import torch
from torch import Tensor

from paralimr_training.examples import Examples
from paralimr_training.network.scaling import scale_to_rms


class Pool:
    def __init__(self, examples: Examples, class_count: int, device: torch.device) -> None:
        labels, snrs = examples.labels.cpu(), examples.snrs.cpu()
        self.windows = examples.windows.to(device)
        self.labels = labels.to(device)
        self.class_sizes = torch.bincount(labels, minlength=class_count)
        # In order of class, then SNR, the permitted donors and references are each one range.
        levels, ranks = snrs.unique(return_inverse=True)
        keys = labels * len(levels) + ranks
        sorted_keys, order = keys.sort(stable=True)
        class_start = torch.searchsorted(sorted_keys, labels * len(levels))
        class_end = class_start + self.class_sizes[labels]
        donor_end = torch.searchsorted(sorted_keys, keys, right=True)
        best_start = torch.searchsorted(sorted_keys, sorted_keys[class_end - 1])
        self._order = order.to(device)
        self._place = order.argsort().to(device)
        self._donor_range = torch.stack([class_start, donor_end]).to(device)
        self._reference_range = torch.stack([best_start, class_end]).to(device)

    def __len__(self) -> int:
        return len(self.labels)

    def read(self, rows: Tensor) -> Tensor:
        """At one power, so that a donor's samples match the window that they go into."""
        return scale_to_rms(self.windows[rows])

    def donors(self, rows: Tensor) -> Tensor:
        """For each row, another of its class with an SNR no higher; itself if there is none."""
        start, end = self._donor_range[:, rows]
        places = _between(start, end - 1)
        places = torch.minimum(places + (places >= self._place[rows]), end - 1)
        return self._order[places]

    def references(self, rows: Tensor) -> Tensor:
        """For each row, one at its class's highest SNR."""
        return self._order[_between(*self._reference_range[:, rows])]

    def class_shares(self, balance: float) -> Tensor:
        weights = self.class_sizes.double() ** (1 - balance) * (self.class_sizes > 0)
        return weights / weights.sum()

    def epoch(self, balance: float) -> Tensor:
        """Shuffled rows, about as many as the pool holds, with the classes in `class_shares`."""
        labels = self.labels.cpu()
        repeats = (self.class_shares(balance) * len(self) / self.class_sizes.clamp(min=1))[labels]
        # Systematic sampling: every row comes up its fair number of times, rounded up or down.
        shuffled = torch.randperm(len(self))
        marks = torch.arange(len(self)) + 0.5
        drawn = torch.searchsorted(repeats[shuffled].cumsum(0), marks.double())
        return shuffled[drawn.clamp(max=len(self) - 1)][torch.randperm(len(self))]


def _between(start: Tensor, end: Tensor) -> Tensor:
    """A random whole number from each range, or `start` where it is empty."""
    draws = torch.randint(1 << 40, start.shape, device=start.device)
    return start + draws % (end - start).clamp(min=1)
