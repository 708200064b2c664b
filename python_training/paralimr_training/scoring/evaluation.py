"""Scoring a model file on a dataset, through the same engines as the block."""

from typing import Any

import numpy as np

from paralimr import Model, ParalimrError
from paralimr.engines import Engine
from paralimr_training.datasets.dataset import TEST, Dataset
from paralimr_training.progress import console
from paralimr_training.scoring.accuracy import accuracy_report, choices_on
from paralimr_training.state.provenance import Provenance


def rows_to_score(
    model: Model,
    dataset: Dataset,
    split: str | None = None,
    min_snr: float | None = None,
    per_class: int | None = None,
) -> np.ndarray:
    """The run's own test split on a dataset that trained the model; elsewhere, every window."""
    card = model.card
    if dataset.window != card.window:
        raise ParalimrError(
            f"the model takes windows of {card.window} samples, but those of {dataset.path} "
            f"have {dataset.window}"
        )
    own = Provenance.of(card).splits.get(dataset.fingerprint)
    if split == "test" and not own and dataset.parts is None:
        raise ParalimrError(f"the model was not trained on {dataset.path}, so it has no test split")
    rows = dataset.select(card.classes, min_snr, per_class)
    if own and split != "all":
        lowest = own.min_snr if min_snr is None else min_snr
        settings = own._replace(min_snr=lowest, per_class=per_class or own.per_class)
        rows = dataset.split_rows(card.classes, settings)[TEST]
    elif split == "test" and dataset.parts is not None:
        rows = rows[dataset.parts[rows] == TEST]
    if not len(rows):
        raise ParalimrError(f"{dataset.path} has no windows of the model's classes at those SNRs")
    return rows


def evaluate(model: Model, engine: Engine, dataset: Dataset, rows: np.ndarray) -> dict[str, Any]:
    """Each window gets the best of all the model's classes, whichever of them the dataset has."""
    numbers = [dataset.class_number(name) for name in model.card.classes]
    if foreign := [name for number, name in enumerate(dataset.classes) if number not in numbers]:
        console.print(f"left out, as the model lacks them: {', '.join(foreign)}")
    if model.card.tuning and not dataset.tuned:
        console.print("the model takes windows that its front end has tuned, and these are raw")
    as_dataset_label = np.array([-1 if number is None else number for number in numbers])
    choices = choices_on(dataset, rows, lambda windows: engine.logits(windows).argmax(axis=1))
    predicted = as_dataset_label[choices]
    return accuracy_report(predicted, dataset.labels[rows], dataset.snrs[rows], dataset.classes)
