"""One more stage for a model, from recordings, with its effect on every class measured."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from paralimr import Model, ParalimrError
from paralimr.atomic import replacing
from paralimr.engines import resolve_device
from paralimr.labels import NOISE, UNKNOWN, class_key
from paralimr_training import replay
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.examples import Examples
from paralimr_training.export import export_model
from paralimr_training.increment import add_stage
from paralimr_training.learning_state import LearningState, state_of, state_path
from paralimr_training.progress import console
from paralimr_training.recipes import Recipe
from paralimr_training.teaching.clips import Footage, gather
from paralimr_training.teaching.sources import Source
from paralimr_training.teaching.variations import decoy_blocks, varied_blocks

NEW_WINDOWS = 1200
DECOYS_PER_CLASS = 30
MIN_NEW_ACCURACY = 0.7
MAX_TAKEN_SHARE = 0.1
"""Of an old class's windows, the most that a new label may take."""


class Score(NamedTuple):
    label: str
    is_taught: bool
    before: float | None
    after: float


@dataclass(frozen=True)
class Lesson:
    state: LearningState
    model: bytes
    scores: list[Score]
    objection: str | None
    """Why the model should not be used, if it should not."""

    def save(self, path: Path) -> None:
        """Both files are complete before either has its name, and the model's comes last."""
        with replacing(path) as model_scratch:
            model_scratch.write_bytes(self.model)
            self.state.save(state_path(path))


def teach(
    model: Model, sources: Sequence[Source], recipe: Recipe, seed: int = 0, device: str = "auto"
) -> Lesson:
    target, old, card = torch.device(resolve_device(device)), state_of(model), model.card
    known = {class_key(name): name for name in old.classes}
    footage = {known.get(class_key(label), label): own for label, own in gather(sources).items()}
    classes = (*old.classes, *(label for label in footage if label not in old.classes))
    for label, own in footage.items():
        snr = np.median([clip.snr_db for clip in own.parts[TRAIN]])
        console.print(f"{label}: {own.sample_count / 1024:,.0f} windows of signal at {snr:.0f} dB")
    stages = [*card.provenance.get("stages", []), list(footage)]
    numbered = {classes.index(label): own for label, own in footage.items()}
    blocks = list(varied_blocks(numbered, card.window, card.tuning, NEW_WINDOWS, seed))
    new = [_examples(blocks, part, card.window) for part in (TRAIN, VALIDATION, TEST)]
    for number, name in enumerate(classes):
        if name in footage and not all((part.labels == number).any() for part in new):
            raise ParalimrError(f"too little signal for {name}: it is lost in any added noise")
    memory, *held_out = replay.recall(old, recipe.exemplars, seed=[seed, len(stages)])
    if card.tuning and recipe.exemplars:
        memory = memory.joined(_decoys(footage.values(), old.classes, footage, seed))
    validation, test = (theirs.joined(ours) for theirs, ours in zip(held_out, new[1:], strict=True))

    old.network.to(target)
    state = add_stage(
        old, classes, new[TRAIN], memory, recipe, seed=seed, stage=len(stages), title="learning"
    )
    state.hold_out(new[VALIDATION].joined(new[TEST]))
    provenance = {
        "stages": stages,
        "recipe": asdict(recipe),
        "seed": seed,
        "origin": {"taught": True},
    }
    predictor = state.predictor(recipe.head, memory.joined(new[TRAIN]))
    before, after = (
        network.logits(test.windows).argmax(dim=1).cpu() for network in (old.network, predictor)
    )
    broad = {UNKNOWN, *(name for name in old.classes if card.facts_of(name).is_broad)}
    return Lesson(
        state,
        export_model(state, predictor, validation, card.tuning, provenance),
        _scores(classes, len(old.classes), footage, test.labels, before, after),
        _objection(classes, len(old.classes), broad, test.labels, before, after),
    )


def _examples(blocks: Iterable[Block], part: int, window: int) -> Examples:
    chosen = [block for block in blocks if block.parts is not None and part in block.parts[:1]]
    return Examples.from_blocks(chosen, window)


def _decoys(
    footage: Iterable[Footage], classes: Sequence[str], taught: Iterable[str], seed: int
) -> Examples:
    others = {number: name for number, name in enumerate(classes) if name not in (*taught, UNKNOWN)}
    return Examples.from_blocks(decoy_blocks(list(footage), others, DECOYS_PER_CLASS, seed), 1024)


def _scores(
    classes: Sequence[str],
    old_count: int,
    taught: Iterable[str],
    labels: torch.Tensor,
    before: torch.Tensor,
    after: torch.Tensor,
) -> list[Score]:
    def accuracy(choices: torch.Tensor, label: int) -> float:
        return (choices[labels == label] == label).float().mean().item()

    return [
        Score(
            name, name in taught, accuracy(before, n) if n < old_count else None, accuracy(after, n)
        )
        for n, name in enumerate(classes)
        if (labels == n).any()
    ]


def _objection(
    classes: Sequence[str],
    old_count: int,
    broad: Container[str],
    labels: torch.Tensor,
    before: torch.Tensor,
    after: torch.Tensor,
) -> str | None:
    """A new class is meant to take its own likeness out of the `broad` ones."""
    for label in range(old_count, len(classes)):
        name, mistakes = classes[label], after[(labels == label) & (after != label)]
        if len(mistakes) > (1 - MIN_NEW_ACCURACY) * (labels == label).sum():
            rival = int(mistakes.mode().values)
            return _too_alike(
                name,
                classes[rival],
                len(mistakes) / int((labels == label).sum()),
                name,
                classes[rival],
            )
        for rival in range(old_count):
            was_right = (labels == rival) & (before == rival)
            taken = (after[was_right] == label).sum().item() / max(1, int(was_right.sum()))
            if taken > MAX_TAKEN_SHARE and classes[rival] not in broad:
                return _too_alike(name, classes[rival], taken, classes[rival], name)
    return None


def _too_alike(new: str, rival: str, share: float, truth: str, called: str) -> str:
    advice = f"if it is {rival}, add it under that label"
    if rival in (NOISE, UNKNOWN):
        advice = "record it for longer or closer"
    mistake = f"{share:.0%} of {truth} would be called {called}"
    return f"{new} cannot be told from {rival}: {mistake}; {advice}"
