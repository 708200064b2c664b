"""A look at what the decoder has learned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from paralimr_training.examples import Examples
from paralimr_training.objective import Objective


class Reconstruction(NamedTuple):
    label: str
    given: np.ndarray
    target: np.ndarray
    decoded: np.ndarray


@torch.no_grad()
def reconstruction_of(
    objective: Objective, pooled: Examples, classes: Sequence[str], label: int
) -> Reconstruction:
    """For one of the noisier windows of a class in the objective's pool."""
    rows = (pooled.labels == label).nonzero().squeeze(1)
    row = rows[pooled.snrs[rows].argsort()[len(rows) // 8]]
    given, target = objective.input_and_target(row[None].to(objective.pool.labels.device))
    decoded = objective.network.decoder(objective.network.encoder(given)[1])
    windows = (each[0].cpu().numpy() for each in (objective.as_target(given), target, decoded))
    shown = "magnitude" if objective.recipe.reconstruction == "envelope" else "I"
    return Reconstruction(f"{classes[label]} at {pooled.snrs[row]:g} dB: {shown}", *windows)
