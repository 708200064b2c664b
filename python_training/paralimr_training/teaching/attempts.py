"""Two ways to learn a lesson's material: in the head alone, or by a whole stage."""

import copy
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
import torch

from paralimr import Model
from paralimr.kinds import Kind
from paralimr_training.datasets.examples import Examples
from paralimr_training.export import model_archive
from paralimr_training.export.widening import widened_archive
from paralimr_training.loop.stage import add_stage
from paralimr_training.method.memory import choose_exemplars
from paralimr_training.method.priming import prime
from paralimr_training.recipes import Recipe
from paralimr_training.state.learning_state import LearningState
from paralimr_training.state.provenance import Provenance
from paralimr_training.state.replay import features_of
from paralimr_training.state.start import Start
from paralimr_training.teaching.material import Material


class Attempt(NamedTuple):
    state: LearningState
    model: bytes
    labels: np.ndarray
    """Of the test windows."""
    before: np.ndarray
    after: np.ndarray
    """The old and the new network's choices for them."""


@torch.no_grad()
def in_the_head(
    start: Start, model: Model, material: Material, kinds: dict[str, Kind], recipe: Recipe
) -> Attempt | None:
    """For new classes alone. The old logits do not change, so no old label turns into another."""
    old, network = start.state, copy.deepcopy(start.state.network)
    network.grow(len(material.classes))
    generated, stored = start.features
    own, decoys, test = (
        features_of(network, each) for each in (material.train, material.decoys, material.test)
    )
    seen, test = (
        each.to(network.head.weight.device)
        for each in (
            generated.memory.joined(stored.memory).joined(decoys).joined(own),
            generated.test.joined(stored.test).joined(test),
        )
    )
    prime(network.head, len(old.classes), seen.windows, seen.labels)
    chosen = choose_exemplars(
        network, material.train, recipe.exemplars, recipe.herding, own.windows
    )
    state = replace(
        old, network=network, classes=material.classes, memory=old.memory.joined(chosen)
    )
    state.generated_features = generated if old.generated else None
    state.hold_out(material.validation.joined(material.test))
    archive = widened_archive(model, state, _provenance(start, material, recipe), kinds)
    choices = (
        each.head(test.windows).argmax(dim=1).cpu().numpy() for each in (old.network, network)
    )
    return Attempt(state, archive, test.labels.cpu().numpy(), *choices) if archive else None


def by_a_stage(
    start: Start, model: Model, material: Material, kinds: dict[str, Kind], recipe: Recipe
) -> Attempt:
    old, recalled = start.state, start.recalled
    memory: Examples = recalled.memory.joined(material.decoys)
    held_out = material.validation.joined(material.test)
    state = add_stage(
        *(old, material.classes, material.train, memory, held_out, recipe),
        seed=start.seed,
        stage=len(start.provenance.stages) + 1,
        title="learning",
    )
    predictor = state.predictor(recipe.head, memory.joined(material.train))
    validation = recalled.validation.joined(material.validation)
    provenance, test = _provenance(start, material, recipe), recalled.test.joined(material.test)
    archive = model_archive(state, predictor, validation, model.card.tuning, provenance, kinds)
    choices = (network.choices(test.windows) for network in (old.network, predictor))
    return Attempt(state, archive, test.labels.numpy(), *choices)


def _provenance(start: Start, material: Material, recipe: Recipe) -> Provenance:
    own_part = Provenance(
        stages=[material.taught],
        recipe=asdict(recipe),
        seed=start.seed,
        origin={"taught": True},
        corrected=[label for label in material.taught if label in start.state.classes],
    )
    return start.provenance.followed_by(own_part)
