"""A run's folder, which belongs to one set of settings and one process at a time."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from paralimr import ParalimrError
from paralimr.atomic import write_bytes
from paralimr_training.loop import processes
from paralimr_training.progress import console

SETTINGS_FILE, LOCK_FILE = "run.json", ".lock"
_UNSTATED = {"near_miss_share": 0.0, "feature_distillation_weight": 0.0}
"""What a run of release 0.1.0 was trained with, though its record does not say."""

Claim = AbstractContextManager[Path]


def model_of(folder: Path, stage: int) -> Path:
    return folder / f"stage-{stage}" / "model.pt"


@contextmanager
def claimed_by_all(folder: Path, settings: dict[str, Any]) -> Iterator[Path]:
    """The leader gets `folder`, and each other process a scratch copy: they may share no disk."""
    processes.require_agreement(settings)
    if processes.rank() == 0:
        with ExitStack() as stack:
            try:
                stack.enter_context(claimed(folder, settings))
            except ParalimrError as error:
                raise processes.from_leader(error) from None
            saved = folder.glob("stage-*/*.safetensors") if processes.size() > 1 else ()
            processes.from_leader({path.relative_to(folder): path.read_bytes() for path in saved})
            yield folder
        return
    console.quiet = True
    files: dict[Path, bytes] | ParalimrError = processes.from_leader({})
    if isinstance(files, ParalimrError):
        raise files
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(content)
        yield Path(scratch)


@contextmanager
def claimed(folder: Path, settings: dict[str, Any]) -> Iterator[None]:
    """Hold `folder`, which must be new, empty, or an earlier run with the same settings."""
    settings = json.loads(json.dumps(settings))
    if folder.exists() and not folder.is_dir():
        raise ParalimrError(f"{folder} is a file; --out takes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / SETTINGS_FILE
    if not record.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise ParalimrError(f"{folder} holds other files; choose a new or empty folder")
    lock = FileLock(folder / LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ParalimrError(f"another process is training in {folder}") from None
    try:
        if record.exists():
            _require_same(record, settings)
        else:
            write_json(record, settings)
        for leftover in [*folder.glob(".*.partial"), *folder.glob("stage-*/.*.partial")]:
            leftover.unlink()
        yield
    finally:
        lock.release()


def write_json(path: Path, content: object, indent: int | None = 1) -> None:
    write_bytes(path, json.dumps(content, indent=indent).encode() + b"\n")


def _require_same(record: Path, settings: dict[str, Any]) -> None:
    try:
        earlier = _UNSTATED | _flattened(json.loads(record.read_bytes()))
    except (ValueError, AttributeError):
        raise ParalimrError(f"{record} is not a run's settings; choose another folder") from None
    for key, value in _flattened(settings).items():
        if earlier.get(key) != value:
            raise ParalimrError(
                f"{record.parent} holds a different run ({key} was {earlier.get(key)}, now "
                f"{value}); choose another folder"
            )


def _flattened(settings: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= value if key == "recipe" else {key: value}
    return flat
