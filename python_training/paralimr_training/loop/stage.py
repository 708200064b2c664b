"""One stage: from one learning state to the next, for `train` and `learn` alike."""

import copy
from pathlib import Path

import torch

from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Shards
from paralimr_training.loop.epochs import OnEpoch, seed_everything, train_epochs
from paralimr_training.method.batches import BatchMaker
from paralimr_training.method.memory import choose_exemplars
from paralimr_training.method.objective import Objective
from paralimr_training.method.pool import Pool
from paralimr_training.method.priming import prime
from paralimr_training.recipes import Recipe
from paralimr_training.state.learning_state import LearningState


def add_stage(
    previous: LearningState,
    classes: tuple[str, ...],
    source: Examples | Shards,
    memory: Examples,
    held_out: Examples,
    recipe: Recipe,
    *,
    seed: int,
    stage: int,
    title: str,
    checkpoint: Path | None = None,
    on_epoch: OnEpoch = lambda _epoch, _figures: None,
) -> LearningState:
    """Train a copy of `previous`, on its device, with `memory` as the old classes' only windows.

    `held_out` are windows of the new classes that it will never train on.
    Before the first stage, `previous` is an untrained network without classes.
    """
    seed_everything(seed, stage, 0)
    teacher = previous.network if previous.classes else None
    network = copy.deepcopy(previous.network)
    network.grow(len(classes), bool(recipe.near_miss_share))
    pool = Pool(source, memory, len(classes), network.head.weight.device)
    if teacher and recipe.prime_head and len(classes) > len(previous.classes):
        prime(network.head, len(previous.classes), network.features(pool.windows), pool.labels)
    train_epochs(
        Objective(network, BatchMaker(pool, classes, recipe, teacher)),
        stage=stage,
        seed=seed,
        checkpoint_path=checkpoint,
        title=title,
        on_epoch=on_epoch,
    )
    pool.load_shard(0)
    new = pool.new_examples()
    # A class that gets more examples keeps its budget, shared between the old and the new.
    again = torch.isin(previous.memory.labels, new.labels)
    candidates = new.joined(previous.memory.take(again))
    chosen = choose_exemplars(network, candidates, recipe.exemplars, recipe.herding)
    kept = previous.memory.take(~again).joined(chosen)
    state = LearningState(network, classes, kept, previous.held_out, previous.generated)
    state.hold_out(held_out)
    return state
