"""The features of generated looks, kept on disk in shards."""

from pathlib import Path

import numpy as np

from paralimr.atomic import replacing
from paralimr.cores import in_parallel
from paralimr.recognition.look_features import features_of
from paralimr_training.progress import counted
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.synthesis.live.looks import make_look

SHARD_PER_CLASS = 25


def _write_shard(path: Path, seed: int, number: int, per_class: int) -> None:
    rng = np.random.default_rng([seed, number])
    rows = [[features_of(make_look(rng, name)) for name in CLASSES] for _ in range(per_class)]
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.save(file, np.array(rows, np.float16))


def examples(folder: Path, seed: int, per_class: int) -> np.ndarray:
    """As [per_class, classes, features]. Those that the folder lacks are made first."""
    size = min(SHARD_PER_CLASS, per_class)
    paths = [folder / f"looks-{seed}-{size}-{n}.npy" for n in range(-(-per_class // size))]
    tasks = [(path, seed, n, size) for n, path in enumerate(paths) if not path.exists()]
    if tasks:
        list(counted(in_parallel(_write_shard, tasks), "making looks", len(tasks), lambda _: 1))
    return np.concatenate([np.load(path) for path in paths])
