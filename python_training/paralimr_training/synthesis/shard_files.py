"""Generated examples are kept on disk in shards, so that a training can resume."""

from collections.abc import Callable
from pathlib import Path

from paralimr.cores import in_parallel
from paralimr_training.progress import counted

Writer = Callable[[Path, str, int, int, int], None]
"""Of a path, a kind, a seed, the shard's number and its size."""


def shard_files(
    write: Writer, folder: Path, suffix: str, kind: str, seed: int, count: int, size: int
) -> list[Path]:
    """Enough for `count` examples. Those that the folder lacks are made first."""
    size = min(size, count)
    paths = [folder / f"{kind}-{seed}-{size}-{n}{suffix}" for n in range(-(-count // size))]
    tasks = [(path, kind, seed, n, size) for n, path in enumerate(paths) if not path.exists()]
    if tasks:
        list(counted(in_parallel(write, tasks), f"making {kind}", len(tasks), lambda _: 1))
    return paths
