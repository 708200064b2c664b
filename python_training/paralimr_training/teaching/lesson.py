"""Teaching a model from recordings: kinds by their figures, and classes in its network."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paralimr import Model, ParalimrError
from paralimr.atomic import replacing
from paralimr.engines import resolve_device
from paralimr.kinds import Kind
from paralimr.labels import UNKNOWN, class_key
from paralimr_training.export.archive import with_card
from paralimr_training.loop import processes
from paralimr_training.progress import console
from paralimr_training.recipes import Recipe
from paralimr_training.state.learning_state import LearningState, state_path
from paralimr_training.state.start import Start
from paralimr_training.teaching.attempts import Attempt, by_a_stage, in_the_head
from paralimr_training.teaching.clips import Footage, gather
from paralimr_training.teaching.likeness import Judge, kind_for
from paralimr_training.teaching.material import material_for
from paralimr_training.teaching.objections import objections
from paralimr_training.teaching.sources import Source

ENOUGH_ACCURACY = 0.9
"""Of a new class's held-out windows. If the head alone names fewer, the encoder is trained too."""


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
    target, start, card = resolve_device(device), Start.of(model, recipe, seed), model.card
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
        lesson, faults = trained(start, model, footage, kinds, recipe, target)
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
    model: Model,
    footage: dict[str, Footage],
    kinds: dict[str, Kind],
    recipe: Recipe,
    device: str,
) -> tuple[Lesson | None, list[tuple[str, str]]]:
    """The result, and the objections to it."""
    card, old = model.card, start.state.classes
    material = material_for(card, footage, bool(recipe.exemplars), start.seed)
    if lost := material.lost_in_noise():
        return None, [(lost[0], f"too little signal for {lost[0]}: it is lost in any added noise")]
    kinds = {n: kind for n, kind in card.kinds.items() if n in old or n not in footage} | kinds
    broad = {UNKNOWN, *(name for name in old if card.facts_of(name).is_broad)}

    def judged(attempt: Attempt) -> tuple[Lesson, list[tuple[str, str]]]:
        faults = objections(
            material.classes,
            len(old),
            material.taught,
            broad,
            attempt.labels,
            attempt.before,
            attempt.after,
        )
        return Lesson(attempt.state, attempt.model, _scores(attempt, old, footage)), list(faults)

    may_keep_encoder = recipe.prime_head and recipe.head == "softmax" and not {*footage} & {*old}
    if may_keep_encoder and (attempt := in_the_head(start, model, material, kinds, recipe)):
        lesson, faults = judged(attempt)
        if not faults and all(s.after >= ENOUGH_ACCURACY for s in lesson.scores if s.is_taught):
            return lesson, []
        console.print("the model's present features are not enough, so all of it is trained")
    start.state.network.to(processes.selected(device))  # a head is done before a GPU has started
    return judged(by_a_stage(start, model, material, kinds, recipe))


def _scores(attempt: Attempt, old: Sequence[str], taught: Container[str]) -> list[Score]:
    scores = []
    for label in np.unique(attempt.labels).tolist():
        name, own = attempt.state.classes[label], attempt.labels == label
        before, after = (
            float(np.mean(each[own] == label)) for each in (attempt.before, attempt.after)
        )
        scores.append(Score(name, name in taught, before if name in old else None, after))
    return scores
