"""Accuracy, overall, by SNR and by class."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paralimr_training.datasets.dataset import Dataset
from paralimr_training.progress import counted

READ_SAMPLES = 1 << 22
CHANCE_DEVIATIONS = 2.0
"""An accuracy within this many standard deviations of a blind guess's has shown nothing."""


def choices_on(
    dataset: Dataset, rows: np.ndarray, choose: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The class that `choose` gives each row, with only a slab of windows in memory at once."""
    step = max(1, READ_SAMPLES // dataset.window)
    slabs = [rows[start : start + step] for start in range(0, len(rows), step)]
    found = (choose(dataset.read(slab)) for slab in counted(slabs, "scoring", len(rows), len))
    return np.concatenate([np.empty(0, np.int64), *found])


def is_at_chance(confusion: np.ndarray) -> bool:
    """Whether always naming the commonest class would have done about as well."""
    count, guess = confusion.sum(), confusion.sum(axis=1).max() / confusion.sum()
    slack = CHANCE_DEVIATIONS * (guess * (1 - guess) / count) ** 0.5
    return bool(guess < 1 and confusion.trace() / count <= guess + slack)


def accuracy_report(
    predicted: np.ndarray, labels: np.ndarray, snrs: np.ndarray, classes: Sequence[str]
) -> dict[str, Any]:
    right = predicted == labels
    return {
        "accuracy": float(right.mean()),
        "by_snr": {f"{snr + 0:g}": float(right[snrs == snr].mean()) for snr in np.unique(snrs)},
        "by_class": {classes[n]: float(right[labels == n].mean()) for n in np.unique(labels)},
        "count": len(labels),
    }


def confusion_by_snr(
    predicted: np.ndarray, labels: np.ndarray, snrs: np.ndarray, class_count: int
) -> dict[str, list[list[int]]]:
    """Counts, with a row for each true class. Every figure of a report derives from these."""
    cells = labels * class_count + predicted
    return {
        f"{snr + 0:g}": np.bincount(cells[snrs == snr], minlength=class_count**2)
        .reshape(class_count, class_count)
        .tolist()
        for snr in np.unique(snrs)
    }
