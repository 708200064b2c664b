"""All that one stage may see: its new classes' training windows and the exemplars.

Batches, donors and references come from here and nowhere else, so neither a test window nor a
discarded old one can reach training.
"""

import torch
from torch import Tensor

from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Shards
from paralimr_training.method.renoising import WINDOWS_MEASURED, noise_share
from paralimr_training.network.scaling import scale_to_rms


class Pool:
    def __init__(
        self, new: Examples | Shards, memory: Examples, class_count: int, device: torch.device
    ) -> None:
        self._shards, self._shard = (new if isinstance(new, Shards) else None), 0
        self.shard_count = self._shards.count if self._shards else 1
        first = new.read(0) if isinstance(new, Shards) else new
        self.new_count = len(first.labels)
        self._examples = first.joined(memory)
        self.windows = self._examples.windows.to(device)
        labels, snrs = self._examples.labels.cpu(), self._examples.snrs.cpu()
        self.labels = labels.to(device)
        self.class_sizes = torch.bincount(labels, minlength=class_count)
        # Exemplars are in every shard, so in each they count for only a part.
        weights = torch.ones(len(labels), dtype=torch.float64)
        weights[self.new_count :] /= self.shard_count
        self._weights = torch.bincount(labels, weights, minlength=class_count)
        self.draws_per_shard = round(weights.sum().item())
        # In order of class, then SNR, the permitted donors and references are each one range.
        levels, ranks = snrs.unique(return_inverse=True)
        keys = labels * len(levels) + ranks
        sorted_keys, order = keys.sort(stable=True)
        class_start = torch.searchsorted(sorted_keys, labels * len(levels))
        class_end = class_start + self.class_sizes[labels]
        donor_end = torch.searchsorted(sorted_keys, keys, right=True)
        best_start = torch.searchsorted(sorted_keys, sorted_keys[class_end - 1])
        level_start = torch.searchsorted(sorted_keys, keys)
        self._order = order.to(device)
        self._place = order.argsort().to(device)
        self._donor_range = torch.stack([class_start, donor_end]).to(device)
        self._reference_range = torch.stack([best_start, class_end]).to(device)
        self._cleaner_range = torch.stack([level_start, class_end]).to(device)
        self.noise_shares = torch.empty(len(labels), device=device)
        """Of each row's class at its SNR."""
        for rows in self._order.split(sorted_keys.unique(return_counts=True)[1].tolist()):
            self.noise_shares[rows] = noise_share(self.read(rows[:WINDOWS_MEASURED]))

    def __len__(self) -> int:
        return len(self.labels)

    def load_shard(self, turn: int) -> None:
        if self._shards and self.shard_count > 1 and turn != self._shard:
            self.windows[: self.new_count] = self._shards.read(turn).windows
            self._shard = turn

    def new_examples(self) -> Examples:
        """Those of the present shard."""
        windows = self.windows[: self.new_count].cpu()
        return self._examples.take(slice(self.new_count))._replace(windows=windows)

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

    def cleaner(self, rows: Tensor) -> Tensor:
        """For each row, one of its class with an SNR no lower."""
        return self._order[_between(*self._cleaner_range[:, rows])]

    def class_shares(self, balance: float) -> Tensor:
        weights = self._weights ** (1 - balance) * (self.class_sizes > 0)
        return weights / weights.sum()

    def shuffled_rows(self, balance: float, low_snr_emphasis: float = 0) -> Tensor:
        """One pass over a shard, with the classes in `class_shares`."""
        (_, labels, snrs), count = self._examples, self.draws_per_shard
        weights = 1 + low_snr_emphasis * 2 ** ((snrs.min() - snrs).double() / 2)
        weights /= torch.bincount(labels, weights)[labels]
        repeats = (self.class_shares(balance) * count)[labels] * weights
        # Systematic sampling: every row comes up its fair number of times, rounded up or down.
        shuffled = torch.randperm(len(self))
        marks = torch.arange(count) + 0.5
        drawn = torch.searchsorted(repeats[shuffled].cumsum(0), marks.double())
        return shuffled[drawn.clamp(max=len(self) - 1)][torch.randperm(count)]


def _between(start: Tensor, end: Tensor) -> Tensor:
    """A random whole number from each range, or `start` where it is empty."""
    draws = torch.randint(1 << 40, start.shape, device=start.device)
    return start + draws % (end - start).clamp(min=1)
