"""The recordings beside a log: a folder for each emitter, all within one budget.

The log lists each file before it is written, and nothing that it does not list is ever deleted.
"""

import hashlib
import re
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from paralimr.atomic import write_bytes
from paralimr.log.places import folder_of
from paralimr.recordings.sigmf_reader import DATA, META
from paralimr.transmission import Transmission

STOCKTAKING_SECONDS = 60
"""How soon it notices files that the user has removed, or another run has added."""


class _File(NamedTuple):
    name: str
    size: int
    digest: str


@dataclass(eq=False)
class _Shelf:
    """One emitter's, the oldest first."""

    folder: str
    label: str
    place: tuple[float, float]
    files: list[_File] = field(default_factory=list)
    size: int = 0


class Shelves:
    def __init__(self, root: Path, budget: float) -> None:
        self._root, self._budget = root, budget
        self._shelves: dict[str, _Shelf] = {}
        self._counted_at = -float("inf")

    def add(
        self,
        log: sqlite3.Connection,
        run: int,
        found: Transmission,
        metadata: bytes,
        samples: bytes,
    ) -> None:
        if time.monotonic() - self._counted_at > STOCKTAKING_SECONDS:
            self._take_stock(log)
        key, shelf = (run, found.id), self._shelf_for(found)
        digest = hashlib.sha256(metadata + samples).hexdigest()
        file = _File(f"{run:x}-{found.id}", len(metadata) + len(samples), digest)
        meta, data = self._paths(shelf.folder, file.name)
        is_listed = log.execute("SELECT 1 FROM recordings WHERE run = ? AND id = ?", key).fetchone()
        if is_listed or meta.exists() or data.exists() or not self._makes_room(log, shelf, file):
            return
        with log:
            row = (*key, shelf.folder, file.name, found.label, *_place(found), *file[1:])
            log.execute("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        try:
            data.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(data, samples)
            write_bytes(meta, metadata)
        except OSError:
            with suppress(OSError):
                data.unlink()
            raise
        self._shelve(shelf, file)

    def _paths(self, folder: str, name: str) -> tuple[Path, Path]:
        return self._root / folder / (name + META), self._root / folder / (name + DATA)

    def _shelve(self, shelf: _Shelf, file: _File) -> None:
        shelf = self._shelves.setdefault(shelf.folder, shelf)
        shelf.files.append(file)
        shelf.size += file.size

    def _take_stock(self, log: sqlite3.Connection) -> None:
        present = {(path.parent.name, path.stem) for path in self._root.glob(f"*/*{DATA}")}
        self._shelves, missing = {}, []
        for rowid, folder, name, label, frequency, bandwidth, *rest in log.execute(
            "SELECT rowid, folder, name, label, frequency, bandwidth, bytes, digest "
            "FROM recordings ORDER BY rowid"
        ).fetchall():
            if (folder, name) in present:
                self._shelve(_Shelf(folder, label, (frequency, bandwidth)), _File(name, *rest))
            else:
                missing.append((rowid,))
        with log:
            log.executemany("DELETE FROM recordings WHERE rowid = ?", missing)
        self._counted_at = time.monotonic()

    def _shelf_for(self, found: Transmission) -> _Shelf:
        place = _place(found)
        if shelf := folder_of(found.label, place, self._shelves.values()):
            return shelf
        where = f"{place[0]:+.0f}Hz" if found.frequency is None else f"{place[0] / 1e6:.4f}MHz"
        folder = re.sub(r"\W", "_", found.label, flags=re.ASCII) + f"_{where}"
        while folder in self._shelves:
            folder += "_"
        return _Shelf(folder, found.label, place)

    def _makes_room(self, log: sqlite3.Connection, own: _Shelf, file: _File) -> bool:
        """At the cost of the emitter that has most, and never of its last recording. A budget that
        has been lowered stops growth, and clears out nothing."""
        shelves = self._shelves.values()
        excess = min(file.size, sum(shelf.size for shelf in shelves) + file.size - self._budget)
        while excess > 0:
            richest = max((s for s in shelves if len(s.files) > 1), key=_size, default=own)
            if richest is own or (
                own.files and richest.size - richest.files[-1].size < own.size + file.size
            ):
                return False
            excess -= self._delete_newest(log, richest)
        return True

    def _delete_newest(self, log: sqlite3.Connection, shelf: _Shelf) -> int:
        """One that the user has changed is now theirs, and is only forgotten."""
        file = shelf.files.pop()
        shelf.size -= file.size
        paths = self._paths(shelf.folder, file.name)
        with suppress(FileNotFoundError):
            if hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest() == file.digest:
                for path in paths:
                    path.unlink()
        with log:
            log.execute("DELETE FROM recordings WHERE name = ?", (file.name,))
        return file.size


def _size(shelf: _Shelf) -> int:
    return shelf.size


def _place(found: Transmission) -> tuple[float, float]:
    return found.frequency or found.frequency_offset or 0, found.bandwidth or 0
