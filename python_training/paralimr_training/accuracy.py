"""Accuracy, overall, by SNR and by class."""

from collections.abc import Sequence
from typing import Any

import numpy as np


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
