"""The windows that one lesson learns from and is tested on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from paralimr.cores import in_parallel
from paralimr.labels import UNKNOWN
from paralimr.model_card import ModelCard
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION
from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.progress import console
from paralimr_training.teaching.clips import Footage
from paralimr_training.teaching.variations import decoy_tasks, made, variation_tasks

NEW_WINDOWS = 1200
DECOYS_PER_CLASS = 30


class Material(NamedTuple):
    classes: tuple[str, ...]
    """The old, and then the new."""
    taught: list[str]
    train: Examples
    validation: Examples
    test: Examples
    decoys: Examples

    def lost_in_noise(self) -> list[str]:
        """Labels that have no window in some part."""
        parts = self.train, self.validation, self.test
        return [
            name
            for name in self.taught
            if not all((part.labels == self.classes.index(name)).any() for part in parts)
        ]


def material_for(
    card: ModelCard, footage: dict[str, Footage], with_decoys: bool, seed: int
) -> Material:
    classes = (*card.classes, *(label for label in footage if label not in card.classes))
    for label, own in footage.items():
        snr = np.median([clip.snr_db for clip in own.parts[TRAIN]])
        console.print(f"{label}: {own.sample_count / 1024:,.0f} windows of signal at {snr:.0f} dB")
    numbered = {classes.index(label): own for label, own in footage.items()}
    tasks = variation_tasks(numbered, card.window, card.tuning, NEW_WINDOWS, seed)
    if card.tuning and with_decoys:
        others = {n: name for n, name in enumerate(classes) if name not in (*footage, UNKNOWN)}
        tasks += decoy_tasks(list(footage.values()), others, DECOYS_PER_CLASS, seed)
    blocks = list(in_parallel(made, tasks))
    train, validation, test = (_examples(blocks, n, card.window) for n in (TRAIN, VALIDATION, TEST))
    decoys = Examples.from_blocks((block for block in blocks if block.parts is None), card.window)
    return Material(classes, list(footage), train, validation, test, decoys)


def _examples(blocks: Iterable[Block], part: int, window: int) -> Examples:
    chosen = [block for block in blocks if block.parts is not None and part in block.parts[:1]]
    return Examples.from_blocks(chosen, window)
