"""Generated frames as the runtime analyses them, kept on disk in shards."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from paralimr.atomic import replacing
from paralimr.detection.detector import packed
from paralimr.detection.spectrograms import FRAME, Analyser
from paralimr_training.progress import counted
from paralimr_training.synthesis.bands.scenes import make_band
from paralimr_training.synthesis.parallel import in_parallel

SHARD_FRAMES = 500


class Shard(NamedTuple):
    features: np.ndarray
    """float16 [frames, FEATURES]"""
    boxes: np.ndarray
    """A row for each `Box`, in order of frame."""


def make_shard(seed: int, number: int, frame_count: int = SHARD_FRAMES) -> Shard:
    rng = np.random.default_rng([seed, number])
    features: list[np.ndarray] = []
    boxes: list[tuple[float, ...]] = []
    while len(features) < frame_count:
        scene, analyser = make_band(rng), Analyser()
        for frame, start in enumerate(range(0, len(scene.samples), FRAME)):
            seen = analyser.analyse(scene.samples[start : start + FRAME])
            if seen and len(features) < frame_count:
                boxes += [(len(features), *box[1:]) for box in scene.boxes if box.frame == frame]
                features.append(packed(seen.features).astype(np.float16))
    return Shard(np.array(features), np.array(boxes, np.float32).reshape(-1, 6))


def _write_shard(path: Path, seed: int, number: int, frame_count: int) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **make_shard(seed, number, frame_count)._asdict())


def shards(folder: Path, seed: int, frame_count: int) -> list[Shard]:
    """Those that the folder lacks are made first."""
    size = min(SHARD_FRAMES, frame_count)
    paths = [folder / f"frames-{seed}-{size}-{n}.npz" for n in range(-(-frame_count // size))]
    tasks = [(path, seed, n, size) for n, path in enumerate(paths) if not path.exists()]
    if tasks:
        list(counted(in_parallel(_write_shard, tasks), "generating", len(tasks), lambda _: 1))
    return [Shard(**np.load(path)) for path in paths]
