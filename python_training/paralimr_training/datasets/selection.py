"""The windows of a dataset that one run may use, read as they are needed."""

from collections.abc import Sequence

import numpy as np
import torch

from paralimr.labels import class_key
from paralimr_training.datasets.dataset import Dataset, groups_of
from paralimr_training.datasets.examples import Examples


class Selection:
    """Rows of a dataset, each with its position among a model's classes."""

    def __init__(self, dataset: Dataset, rows: np.ndarray, classes: Sequence[str]) -> None:
        self.dataset, self.rows, self.classes = dataset, rows, classes
        keys = list(map(class_key, classes))
        positions = [
            keys.index(key) if key in keys else -1 for key in map(class_key, dataset.classes)
        ]
        self.labels = np.array(positions)[dataset.labels[rows]]
        self.snrs = dataset.snrs[rows]

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray | slice) -> "Selection":
        return Selection(self.dataset, self.rows[chosen], self.classes)

    def of_classes(self, first: int, end: int) -> "Selection":
        return self.take((self.labels >= first) & (self.labels < end))

    def thinned_to(self, most: int) -> "Selection":
        return self.take(slice(None, None, max(1, -(-len(self) // most))))

    def read(self) -> Examples:
        order = np.argsort(self.rows)
        windows = self.dataset.read(self.rows[order])
        if (np.diff(order) < 0).any():
            windows = windows[np.argsort(order)]
        return Examples(*map(torch.from_numpy, (windows, self.labels, self.snrs)))


class Shards:
    """Training windows that are too many for memory, to be read one part after another.

    Every shard has the same classes and SNRs in the same places, so it can overwrite the last.
    """

    def __init__(self, selection: Selection, gigabytes: float) -> None:
        self._selection = selection
        size = len(selection) * selection.dataset.window * 8
        self.count = max(1, int(np.ceil(size / (gigabytes * 1e9))))
        self._groups = sorted(groups_of(selection.labels, selection.snrs), key=lambda g: g[0])

    def read(self, turn: int) -> Examples:
        """Any `count` turns in a row cover every window."""
        places = []
        for group in self._groups:
            size = -(-len(group) // self.count)
            # Neighbouring rows, which a disk reads in one piece.
            places.append(np.sort(group[(turn * size + np.arange(size)) % len(group)]))
        return self._selection.take(np.concatenate(places)).read()
