"""A look at what the decoder has learned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Selection
from paralimr_training.method.objective import Objective
from paralimr_training.method.pool import Pool
from paralimr_training.network.paralimr_network import Network
from paralimr_training.recipes import Recipe

SHOWN_CLASSES, CANDIDATES = 6, 2000


class Reconstruction(NamedTuple):
    label: str
    given: np.ndarray
    target: np.ndarray
    decoded: np.ndarray


def reconstructions_of(
    network: Network, test: Selection, recipe: Recipe, seed: int
) -> list[Reconstruction]:
    """What a finished decoder makes of test windows, varied as in training."""
    if recipe.reconstruction == "none":
        return []
    shown, device = test.thinned_to(CANDIDATES).read(), network.head.weight.device
    pool = Pool(shown, Examples.empty(test.dataset.window), len(test.classes), device)
    torch.manual_seed(seed)
    objective = Objective(network, None, pool, test.classes, recipe)
    labels = shown.labels.unique().tolist()[:SHOWN_CLASSES]
    return [_reconstruction(objective, shown, test.classes, label) for label in labels]


@torch.no_grad()
def _reconstruction(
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
