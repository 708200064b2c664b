"""What a run's folder still lacks of each stage: its learning state, model and accuracy."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from paralimr.atomic import write_bytes
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION
from paralimr_training.export import model_archive
from paralimr_training.loop import processes
from paralimr_training.progress import console
from paralimr_training.runs import run_folder
from paralimr_training.runs.journal import Journal
from paralimr_training.runs.run import MAX_VALIDATION_WINDOWS, Run
from paralimr_training.scoring.accuracy import is_at_chance
from paralimr_training.scoring.stages import scores_of
from paralimr_training.state.learning_state import LearningState, state_path
from paralimr_training.state.provenance import Provenance


def finish(run: Run, folder: Path, export: bool, tensorboard: bool = False) -> list[dict[str, Any]]:
    """In a folder that has been claimed. Only the first process gets each stage's scores."""
    scores, state, is_leader = [], run.start.state, processes.rank() == 0
    for stage in range(1, len(run.settings.stages) + 1):
        model = run_folder.model_of(folder, stage)
        model.parent.mkdir(exist_ok=True)
        checkpoint = model.with_name("checkpoint.safetensors")
        journal = Journal(model.parent, tensorboard and is_leader)
        if not state_path(model).exists():
            run.learn(stage, state, checkpoint, journal.add_epoch).save(state_path(model))
        checkpoint.unlink(missing_ok=True)
        # Always from the file, so that resumed and unbroken runs go on from the same bytes.
        state = state_after(run, folder, stage)
        if is_leader:
            if export and not model.exists():
                write_bytes(model, _exported(run, stage, state))
            scores.append(_scores(run, state, model.with_name("accuracy.json"), journal))
            _warn_of_chance(stage, scores[-1])
    for source in (state_path(model), model) if export and is_leader else ():
        if not (folder / source.name).exists():
            write_bytes(folder / source.name, source.read_bytes())
    return scores


def state_after(run: Run, folder: Path, stage: int) -> LearningState:
    state = LearningState.load(state_path(run_folder.model_of(folder, stage)))
    state.network.to(run.device)
    return state


def scores_on(run: Run, state: LearningState, part: int) -> dict[str, Any]:
    return scores_of(run.predictor(state), state.classes, *run.held_out(state, part))


def _exported(run: Run, stage: int, state: LearningState) -> bytes:
    settings, dataset = run.settings, run.dataset
    is_recorded = dataset.origin.get("recorded")
    given = {run.classes[label] for label in np.unique(run.parts[TRAIN].labels)}
    own_part = Provenance(
        stages=settings.stages[:stage],
        recipe=asdict(run.recipe),
        seed=settings.seed,
        origin=dataset.origin,
        dataset=dataset.fingerprint,
        min_snr=settings.min_snr,
        per_class=settings.per_class,
        corrected=sorted(given & set(run.start.state.classes)) if is_recorded else (),
        processes=processes.size(),
    )
    provenance = run.start.provenance.followed_by(own_part)
    own, recalled = run.held_out(state, VALIDATION)
    validation = own.thinned_to(MAX_VALIDATION_WINDOWS).read().joined(recalled)
    return model_archive(
        state, run.predictor(state), validation, dataset.tuned, provenance, run.start.kinds
    )


def _scores(run: Run, state: LearningState, path: Path, journal: Journal) -> dict[str, Any]:
    if not path.exists():
        scores = {**scores_on(run, state, TEST), "validation": scores_on(run, state, VALIDATION)}
        journal.add_accuracy(scores)
        run_folder.write_json(path, scores, indent=None)
    seconds = sum(epoch["seconds"] for epoch in journal.epochs())
    return {**json.loads(path.read_bytes()), "seconds": seconds}


def _warn_of_chance(stage: int, scores: dict[str, Any]) -> None:
    if is_at_chance(np.sum(list(scores["confusion"].values()), axis=0)):
        console.print(
            f"stage {stage} ends at chance: {scores['accuracy']:.0%} on {len(scores['classes'])} "
            "classes is what a guess would get; check the labels, or train for longer"
        )
