"""Transmissions' own samples, from a survey's bursts to the recordings beside a log."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from paralimr.log.shelves import Shelves
from paralimr.recordings.extracts import extract_metadata
from paralimr.recordings.recording import Capture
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
        self._shelves = Shelves(folder, budget)
        self._file_bytes = (
            int(min(MAX_FILE_BYTES, budget / MIN_FILES) / SAMPLE_BYTES) * SAMPLE_BYTES
        )
        self._takes: dict[int, _Take | None] = {}
        """Of open transmissions. None for one that has all the samples that it will get."""
        self._finished: deque[_Take] = deque()
        self._offered_bytes = self._saved_bytes = 0
        """Each thread keeps its own count, so they need no lock."""
        self._is_failing = False

    def keep(self, burst: Burst) -> None:
        found, (rate, frequency, date) = burst.transmission, burst.settings
        if found.id not in self._takes:
            is_room = len(self._takes) * self._file_bytes < MAX_HELD_BYTES
            is_room = is_room or _bytes_of(self._takes.values()) < MAX_HELD_BYTES
            self._takes[found.id] = _Take(found, rate) if is_room else None
        if take := self._takes[found.id]:
            if not take.captures or frequency != take.captures[-1].frequency:
                take.captures.append(Capture(len(take.samples) // SAMPLE_BYTES, frequency, date))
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
        self._takes = dict.fromkeys(
            self._takes
        )  # if the run goes on, none is saved from its middle

    def _offer(self, take: _Take) -> None:
        is_room = self._offered_bytes - self._saved_bytes < MAX_HELD_BYTES
        if take.samples and self._is_wanted(take.about) and is_room:
            self._offered_bytes += len(take.samples)
            self._finished.append(take)

    def save(self, log: sqlite3.Connection, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._finished and time.monotonic() < deadline:
            take = self._finished[0]
            count = len(take.samples) // SAMPLE_BYTES
            metadata = extract_metadata(take.about, take.rate, take.captures, count)
            try:
                self._shelves.add(log, self._run, take.about, metadata, bytes(take.samples))
                self._is_failing = False
            except OSError as error:
                if not self._is_failing:
                    self._warn(f"cannot save recordings in {self._folder}: {error.strerror}")
                self._is_failing = True
            self._saved_bytes += len(self._finished.popleft().samples)


def _bytes_of(takes: Iterable[_Take | None]) -> int:
    return sum(len(take.samples) for take in takes if take)
