"""The features of generated looks, kept on disk in shards."""

import math
from pathlib import Path

import numpy as np

from paralimr.atomic import replacing
from paralimr.recognition.look_features import features_of
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.synthesis.live.looks import CLOSE_CALLS, make_close_call, make_look
from paralimr_training.synthesis.shard_files import shard_files

SHARD_PER_CLASS = 25
CLOSE_CALL_SHARE = 0.4
"""Their classes get this many more looks."""
_KINDS = {"looks": (make_look, CLASSES), "close-calls": (make_close_call, tuple(CLOSE_CALLS))}


def examples(folder: Path, seed: int, per_class: int) -> tuple[np.ndarray, np.ndarray]:
    """Features, and the class number of each row. Those that the folder lacks are made first."""
    counts = per_class, math.ceil(CLOSE_CALL_SHARE * per_class)
    features, labels = [], []
    for (kind, (_, names)), count in zip(_KINDS.items(), counts, strict=True):
        for path in shard_files(_write_shard, folder, ".npy", kind, seed, count, SHARD_PER_CLASS):
            features += [*(rows := np.load(path))]
            labels += [*map(CLASSES.index, names)] * len(rows)
    return np.concatenate(features), np.array(labels)


def _write_shard(path: Path, kind: str, seed: int, number: int, per_class: int) -> None:
    (make, names), rng = _KINDS[kind], np.random.default_rng([seed, number])
    rows = [[features_of(make(rng, name)) for name in names] for _ in range(per_class)]
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.save(file, np.array(rows, np.float16))
