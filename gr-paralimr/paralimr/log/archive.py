"""Transmissions' own samples, saved beside a log in a folder for each emitter, within a budget.

The log lists each file before it is written, and nothing that it does not list is ever deleted.
"""

import hashlib
import re
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from paralimr import thresholds
from paralimr.atomic import write_bytes
from paralimr.log.places import is_same_place
from paralimr.recordings.recording import Capture
from paralimr.recordings.sigmf_metadata import annotation_of, metadata_bytes, new_metadata
from paralimr.recordings.sigmf_reader import DATA, META
from paralimr.recordings.writer import SAMPLE_BYTES
from paralimr.transmission import Burst, Transmission

MAX_FILE_BYTES, MIN_FILES = 4 << 20, 50
"""A recording ends after some 250,000 symbols, or sooner if the budget would not hold this many."""
MAX_HELD_BYTES = 256 << 20
"""Of samples that wait for their transmission to end, and as much again that wait for the disk."""


@dataclass
class _Take:
    """The first samples of one transmission."""

    about: Transmission
    rate: float
    captures: list[Capture] = field(default_factory=list)
    samples: bytearray = field(default_factory=bytearray)


class Archive:
    """`keep` and `finish` are for the stream's thread, and `save` for the log's."""

    def __init__(
        self,
        folder: Path,
        run: int,
        is_wanted: Callable[[Transmission], bool],
        budget: float,
        warn: Callable[[str], None],
    ) -> None:
        self._folder, self._run, self._is_wanted, self._warn = folder, run, is_wanted, warn
        self._budget = budget
        self._file_bytes = (
            int(min(MAX_FILE_BYTES, budget / MIN_FILES) / SAMPLE_BYTES) * SAMPLE_BYTES
        )
        self._takes: dict[int, _Take | None] = {}
        """Of open transmissions. None for one that has all the samples that it will get."""
        self._finished: deque[_Take] = deque()
        self._is_failing = False

    def keep(self, burst: Burst) -> None:
        found, (rate, frequency, time) = burst.transmission, burst.settings
        if found.id not in self._takes:
            is_room = len(self._takes) * self._file_bytes < MAX_HELD_BYTES
            is_room = is_room or _bytes_of(self._takes.values()) < MAX_HELD_BYTES
            self._takes[found.id] = _Take(found, rate) if is_room else None
        if take := self._takes[found.id]:
            if not take.captures or frequency != take.captures[-1].frequency:
                take.captures.append(Capture(len(take.samples) // SAMPLE_BYTES, frequency, time))
            take.about = found
            take.samples += burst.samples.tobytes()[: self._file_bytes - len(take.samples)]
            if found.state == "closed" or len(take.samples) == self._file_bytes:
                self._takes[found.id] = None
                self._offer(take)
        if found.state == "closed":
            del self._takes[found.id]

    def finish(self) -> None:
        for take in filter(None, self._takes.values()):
            self._offer(take)
        self._takes.clear()

    def _offer(self, take: _Take) -> None:
        is_room = _bytes_of(self._finished.copy()) < MAX_HELD_BYTES
        if take.samples and self._is_wanted(take.about) and is_room:
            self._finished.append(take)

    def save(self, log: sqlite3.Connection) -> None:
        for _ in range(len(self._finished)):
            try:
                self._save(log, self._finished[0])
                self._is_failing = False
            except OSError as error:
                if not self._is_failing:
                    self._warn(f"cannot save recordings in {self._folder}: {error.strerror}")
                self._is_failing = True
            self._finished.popleft()

    def _save(self, log: sqlite3.Connection, take: _Take) -> None:
        found, metadata = take.about, _metadata_of(take)
        key, size = (self._run, found.id), len(take.samples) + len(metadata)
        if log.execute("SELECT 1 FROM recordings WHERE run = ? AND id = ?", key).fetchone():
            return
        place = (found.frequency or found.frequency_offset or 0, found.bandwidth or 0)
        emitters = log.execute(
            "SELECT folder, sum(bytes), count(*), label, avg(frequency), avg(bandwidth) "
            "FROM recordings GROUP BY folder"
        ).fetchall()
        folder = next(
            (
                name
                for name, _, _, label, *theirs in emitters
                if label == found.label
                and is_same_place(place, tuple(theirs), thresholds.EMITTER_WIDTH_RATIO)
            ),
            _folder_name(found, {each[0].lower() for each in emitters}),
        )
        if not self._makes_room(log, {each[0]: list(each[1:3]) for each in emitters}, folder, size):
            return
        base = self._folder / folder / f"{self._run:x}-{found.id}"
        digest = hashlib.sha256(metadata + take.samples).hexdigest()
        with log:
            row = (*key, folder, base.name, found.label, *place, size, digest)
            log.execute("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        try:
            base.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(base.with_suffix(DATA), bytes(take.samples))
            write_bytes(base.with_suffix(META), metadata)
        except OSError:
            with suppress(OSError):
                base.with_suffix(DATA).unlink()
            with log:
                log.execute("DELETE FROM recordings WHERE run = ? AND id = ?", key)
            raise

    def _makes_room(
        self, log: sqlite3.Connection, shares: dict[str, list[int]], folder: str, size: int
    ) -> bool:
        """At the cost of emitters that have more than this one, and never of their last recording.

        `shares` holds each folder's bytes and count.
        """
        own_bytes, own_count = shares.pop(folder, (0, 0))
        excess = own_bytes + size + sum(share[0] for share in shares.values()) - self._budget
        doomed: list[tuple[str, str, str]] = []
        while excess > 0:
            richest = max(
                shares, key=lambda name: (shares[name][1] > 1, shares[name][0]), default=""
            )
            held, count = shares.get(richest, (0, 0))
            if count < 2 or (own_count and held <= own_bytes + size + held / count):
                return False
            name, digest, freed = log.execute(
                "SELECT name, digest, bytes FROM recordings WHERE folder = ? "
                "ORDER BY rowid LIMIT 1 OFFSET ?",
                (richest, count - 1),
            ).fetchone()
            doomed.append((richest, name, digest))
            shares[richest], excess = [held - freed, count - 1], excess - freed
        for each in doomed:
            self._delete(log, *each)
        return True

    def _delete(self, log: sqlite3.Connection, folder: str, name: str, digest: str) -> None:
        """One that the user has changed is now theirs, and is only forgotten."""
        paths = [(self._folder / folder / name).with_suffix(suffix) for suffix in (META, DATA)]
        with suppress(FileNotFoundError):
            if hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest() == digest:
                for path in paths:
                    path.unlink()
        with log:
            log.execute("DELETE FROM recordings WHERE folder = ? AND name = ?", (folder, name))


def _bytes_of(takes: Iterable[_Take | None]) -> int:
    return sum(len(take.samples) for take in takes if take)


def _metadata_of(take: _Take) -> bytes:
    metadata = new_metadata("cf32_le", take.rate, *take.captures)
    count = len(take.samples) // SAMPLE_BYTES
    own = take.about._replace(sample_start=0, sample_count=count, frequency_offset=0.0)
    metadata["annotations"].append(annotation_of(own))
    return metadata_bytes(metadata)


def _folder_name(found: Transmission, taken: set[str]) -> str:
    place = f"{found.frequency_offset or 0:+.0f}Hz"
    if found.frequency is not None:
        place = f"{found.frequency / 1e6:.4f}MHz"
    name = re.sub(r"\W", "_", found.label, flags=re.ASCII) + f"_{place}"
    while name.lower() in taken:
        name += "_"
    return name
