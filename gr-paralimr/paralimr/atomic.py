"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paralimr.errors import ParalimrError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, and rename it to `path` if the block succeeds."""
    scratch = _scratch_for(path)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def require_new(path: Path) -> None:
    """Refuse, before any work is done, an output that exists or cannot be written."""
    if os.path.lexists(path):
        raise ParalimrError(f"{path} already exists; choose another name or remove it")
    require_writable(path)


def require_writable(path: Path) -> None:
    if not path.parent.is_dir():
        raise ParalimrError(f"cannot write {path}: the folder {path.parent} does not exist")
    if os.path.exists(path) and not os.access(path, os.W_OK):  # noqa: PTH110
        raise ParalimrError(f"cannot write {path}: it is read-only")
    try:
        _scratch_for(path).touch()
        _scratch_for(path).unlink()
    except OSError as error:
        raise ParalimrError(f"cannot write {path}: {error.strerror}") from None


def _scratch_for(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.partial")
