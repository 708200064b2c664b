"""The scores of a network that is being trained."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Selection
from paralimr_training.network.paralimr_network import Network
from paralimr_training.scoring.accuracy import accuracy_report, choices_on, confusion_by_snr


def scores_of(
    network: Network, classes: Sequence[str], *held_out: Selection | Examples
) -> dict[str, Any]:
    """On all of `held_out` together."""
    parts = (
        (choices_on(each.dataset, each.rows, network.choices), each.labels, each.snrs)
        if isinstance(each, Selection)
        else (network.choices(each.windows), each.labels.numpy(), each.snrs.numpy())
        for each in held_out
    )
    choices, labels, snrs = map(np.concatenate, zip(*parts, strict=True))
    return {
        **accuracy_report(choices, labels, snrs, classes),
        "classes": classes,
        "confusion": confusion_by_snr(choices, labels, snrs, len(classes)),
    }
