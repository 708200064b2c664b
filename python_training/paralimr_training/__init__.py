"""Class-incremental training of modulation classifiers by the ParalIMR method."""

from paralimr_training.datasets.dataset import Dataset
from paralimr_training.library import (
    Trained,
    add_stage,
    evaluate,
    export_model,
    generate_dataset,
    load_dataset,
    make_dataset,
    train,
)

__all__ = [
    "Dataset",
    "Trained",
    "add_stage",
    "evaluate",
    "export_model",
    "generate_dataset",
    "load_dataset",
    "make_dataset",
    "train",
]
