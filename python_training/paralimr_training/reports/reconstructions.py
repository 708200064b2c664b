"""A look at what the decoder has learned."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Selection
from paralimr_training.method.batches import BatchMaker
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
    batches = BatchMaker(pool, test.classes, replace(recipe, near_miss_share=0))
    labels = shown.labels.unique().tolist()[:SHOWN_CLASSES]
    return [_reconstruction(network, batches, shown, test.classes, label) for label in labels]


@torch.no_grad()
def _reconstruction(
    network: Network, batches: BatchMaker, pooled: Examples, classes: Sequence[str], label: int
) -> Reconstruction:
    """For one of the noisier windows of a class in the pool."""
    rows = (pooled.labels == label).nonzero().squeeze(1)
    row = rows[pooled.snrs[rows].argsort()[len(rows) // 8]]
    batch = batches.made(row[None].to(batches.pool.labels.device))
    decoded = network.decoder(network.encoder(batch.inputs)[1])
    given = batches.as_target(batch.inputs)
    windows = (each[0].cpu().numpy() for each in (given, batch.targets, decoded))
    shown = "magnitude" if batches.recipe.reconstruction == "envelope" else "I"
    return Reconstruction(f"{classes[label]} at {pooled.snrs[row]:g} dB: {shown}", *windows)
