"""Teaching a model from recordings: kinds by their figures, and classes by one more stage."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from paralimr import Model, ParalimrError
from paralimr.atomic import replacing
from paralimr.kinds import Kind
from paralimr.labels import UNKNOWN, class_key
from paralimr.model_card import ModelCard
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION
from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.hdf5 import Block
from paralimr_training.export import model_archive
from paralimr_training.export.archive import with_card
from paralimr_training.loop import processes
from paralimr_training.loop.stage import add_stage
from paralimr_training.progress import console
from paralimr_training.recipes import Recipe
from paralimr_training.scoring.accuracy import accuracy_report
from paralimr_training.state.learning_state import LearningState, state_path
from paralimr_training.state.provenance import Provenance
from paralimr_training.state.start import Start
from paralimr_training.teaching.clips import Footage, gather
from paralimr_training.teaching.likeness import Judge, kind_for
from paralimr_training.teaching.objections import objections
from paralimr_training.teaching.sources import Source
from paralimr_training.teaching.variations import decoy_blocks, varied_blocks

NEW_WINDOWS = 1200
DECOYS_PER_CLASS = 30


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
    """Empty if nothing had to be trained."""
    kinds: dict[str, Kind] = field(default_factory=dict)
    """Those that were taught now."""
    refusals: list[str] = field(default_factory=list)
    """Why some labels were left out."""

    def save(self, path: Path) -> None:
        """Both files are complete before either has its name, and the model's comes last."""
        with replacing(path) as model_scratch:
            model_scratch.write_bytes(self.model)
            self.state.save(state_path(path))


def teach(
    model: Model, sources: Sequence[Source], recipe: Recipe, seed: int = 0, device: str = "auto"
) -> Lesson:
    """A label that is refused is left out. If all are, that is an error."""
    target, start, card = processes.selected(device), Start.of(model, recipe, seed), model.card
    spellings = {class_key(name): name for name in card.labels}
    footage, kinds, refusals = dict[str, Footage](), dict[str, Kind](), []
    for typed, own in gather(sources, Judge(model) if card.tuning else None).items():
        label = spellings.get(class_key(typed), typed)
        try:
            own.require_enough(label)
            if kind := kind_for(label, own.judgement, replace(card, kinds=card.kinds | kinds)):
                kinds[label] = kind
            if not (kind and kind.figures):
                footage[label] = own
        except ParalimrError as error:
            refusals.append(str(error))
    while footage:
        lesson, faults = trained(start, card, footage, kinds, recipe, target)
        if lesson and not faults:
            return replace(lesson, kinds=kinds, refusals=refusals)
        blamed = {label: why for label, why in reversed(faults) if label}
        if lesson and blamed:  # it may be all that harms the others, so only the worst goes
            scores = {score.label: score.after for score in lesson.scores}
            worst = min(blamed, key=scores.__getitem__)
            blamed = {worst: blamed[worst]}
        refusals += blamed.values() or [f"{', '.join(footage)} cannot be taught: {faults[0][1]}"]
        for label in list(blamed or footage):
            del footage[label]
            kinds.pop(label, None)
    if not kinds:
        raise ParalimrError(". ".join([*refusals, "No model was written"]))
    archive = with_card(model.archive, replace(card, kinds=card.kinds | kinds))
    return Lesson(start.state, archive, [], kinds, refusals)


def trained(
    start: Start,
    card: ModelCard,
    footage: dict[str, Footage],
    kinds: dict[str, Kind],
    recipe: Recipe,
    target: torch.device,
) -> tuple[Lesson | None, list[tuple[str, str]]]:
    """One stage, and the objections to its result."""
    old, seed = start.state, start.seed
    classes = (*old.classes, *(label for label in footage if label not in old.classes))
    for label, own in footage.items():
        snr = np.median([clip.snr_db for clip in own.parts[TRAIN]])
        console.print(f"{label}: {own.sample_count / 1024:,.0f} windows of signal at {snr:.0f} dB")
    numbered = {classes.index(label): own for label, own in footage.items()}
    blocks = list(varied_blocks(numbered, card.window, card.tuning, NEW_WINDOWS, seed))
    new = [_examples(blocks, part, card.window) for part in (TRAIN, VALIDATION, TEST)]
    for number, name in enumerate(classes):
        if name in footage and not all((part.labels == number).any() for part in new):
            return None, [(name, f"too little signal for {name}: it is lost in any added noise")]
    memory, *held_out = start.recalled
    if card.tuning and recipe.exemplars:
        memory = memory.joined(_decoys(footage.values(), old.classes, footage, seed))
    validation, test = (theirs.joined(ours) for theirs, ours in zip(held_out, new[1:], strict=True))

    old.network.to(target)
    state = add_stage(
        *(old, classes, new[TRAIN], memory, new[VALIDATION].joined(new[TEST]), recipe),
        seed=seed,
        stage=len(start.provenance.stages) + 1,
        title="learning",
    )
    own_part = Provenance(
        stages=[list(footage)],
        recipe=asdict(recipe),
        seed=seed,
        origin={"taught": True},
        corrected=[label for label in footage if label in old.classes],
    )
    provenance = start.provenance.followed_by(own_part)
    predictor = state.predictor(recipe.head, memory.joined(new[TRAIN]))
    labels, snrs = test.labels.numpy(), test.snrs.numpy()
    choices = [network.choices(test.windows) for network in (old.network, predictor)]
    before, after = (accuracy_report(each, labels, snrs, classes)["by_class"] for each in choices)
    scores = [
        Score(name, name in footage, before[name] if name in old.classes else None, after[name])
        for name in after
    ]
    broad = {UNKNOWN, *(name for name in old.classes if card.facts_of(name).is_broad)}
    earlier = {
        name: kind
        for name, kind in card.kinds.items()
        if name in old.classes or name not in footage
    }
    model = model_archive(state, predictor, validation, card.tuning, provenance, earlier | kinds)
    faults = objections(classes, len(old.classes), list(footage), broad, labels, *choices)
    return Lesson(state, model, scores), list(faults)


def _examples(blocks: Iterable[Block], part: int, window: int) -> Examples:
    chosen = [block for block in blocks if block.parts is not None and part in block.parts[:1]]
    return Examples.from_blocks(chosen, window)


def _decoys(
    footage: Iterable[Footage], classes: Sequence[str], taught: Iterable[str], seed: int
) -> Examples:
    others = {number: name for number, name in enumerate(classes) if name not in (*taught, UNKNOWN)}
    return Examples.from_blocks(decoy_blocks(list(footage), others, DECOYS_PER_CLASS, seed), 1024)
