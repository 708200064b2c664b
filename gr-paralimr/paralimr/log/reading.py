"""A log's rows, as arrays."""

import sqlite3
from collections import defaultdict
from contextlib import closing
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paralimr.coverage import LISTENING
from paralimr.errors import ParalimrError
from paralimr.labels import class_key, is_among
from paralimr.log import schema
from paralimr.search_band import TypedBand

MAX_TRANSMISSIONS = 10_000_000
"""In one report, which holds them all in memory."""
_FIGURES = {
    "time": "time",
    "duration": "duration",
    "frequency": "coalesce(frequency, frequency_offset)",
    "bandwidth": "bandwidth",
    "confidence": "confidence",
    "symbol_rate": "iif(symbol_rate > 0, symbol_rate, NULL)",
    "deviation": "deviation",
    "snr_db": "snr_db",
}
_HAS_A_PLACE = f"bandwidth > 0 AND abs({_FIGURES['frequency']}) + bandwidth < 1e15"
_SEPARATOR = "\x1f"
_SORT = f"printf('{_SEPARATOR.join(['%s'] * 4)}', label, family, protocol, frequency IS NULL)"


class Choice(NamedTuple):
    """Which transmissions: those on the air between two dates, in a band, with some labels."""

    since: float = -np.inf
    until: float = np.inf
    band: TypedBand | None = None
    labels: tuple[str, ...] = ()


class Sort(NamedTuple):
    label: str
    family: str
    protocol: str
    is_offset: bool
    """Whether its frequency is from the receiver's centre, as that was not known."""


class Span(NamedTuple):
    start: float
    stop: float
    state: str


class Saved(NamedTuple):
    """The recordings of one emitter."""

    folder: Path
    label: str
    place: tuple[float, float]
    """Its frequency and bandwidth."""
    model: str | None


class Heard(NamedTuple):
    rows: np.ndarray
    """With a field for each figure, NaN where it is not known."""
    sort_numbers: np.ndarray
    sorts: list[Sort]
    coverage: list[Span]
    saved: list[Saved]


def read_log(path: Path, choice: Choice) -> Heard:
    if not path.is_file():
        raise ParalimrError(f"the log {path} {'is a folder' if path.is_dir() else 'not found'}")
    try:
        with closing(schema.open_to_read(path)) as log:
            log.execute("BEGIN")  # one view of a log that is being written
            return Heard(*_transmissions(log, choice), _coverage(log, choice), _saved(log, path))
    except (sqlite3.Error, TypeError, ValueError) as error:
        raise ParalimrError(f"cannot read the log {path}: {error}") from None


def _transmissions(
    log: sqlite3.Connection, choice: Choice
) -> tuple[np.ndarray, np.ndarray, list[Sort]]:
    # The plus keeps SQLite from the index, which is slower for all but a sliver of the log.
    where, values = f"time + duration >= ? AND +time <= ? AND {_HAS_A_PLACE}", list[Any](choice[:2])
    if choice.band:
        column = "frequency_offset" if choice.band.is_signed else _FIGURES["frequency"]
        where += f" AND {column} BETWEEN ? AND ?"
        values += choice.band[:2]
    if choice.labels:
        named = log.execute("SELECT DISTINCT label, kind_of FROM transmissions")
        wanted = set(map(class_key, choice.labels))
        labels = [name for name, of in named if is_among(wanted, name, of)]
        where += f" AND label IN ({', '.join('?' * len(labels))})"
        values += labels
    columns = ", ".join([*_FIGURES.values(), _SORT])
    limit = MAX_TRANSMISSIONS + 1
    # Making Python objects takes the time, so all is read flat, and each text as a number.
    numbers = defaultdict[bytes, int](count().__next__)
    log.text_factory = numbers.__getitem__
    cursor = log.execute(f"SELECT {columns} FROM transmissions WHERE {where} LIMIT {limit}", values)
    fields = [(name, "f8") for name in (*_FIGURES, "sort")]
    rows = np.fromiter(chain.from_iterable(cursor), "f8").view(fields)
    log.text_factory = str
    if len(rows) == limit:
        raise ParalimrError(
            f"a report takes up to {MAX_TRANSMISSIONS:,} transmissions; choose fewer with --since"
        )
    if stray := next((text for text in numbers if _SEPARATOR.encode() not in text), None):
        raise ValueError(f"{stray.decode()!r} stands where a number should")
    split = (text.decode().rsplit(_SEPARATOR, 3) for text in numbers)
    return rows, rows["sort"].astype(np.int32), [Sort(a, b, c, d == "1") for a, b, c, d in split]


def _coverage(log: sqlite3.Connection, choice: Choice) -> list[Span]:
    """Whatever lies beyond a chosen date is one span of no length, which bounds a gap there."""
    spans = log.execute(
        "SELECT DISTINCT min(max(start, ?1), ?2) AS first, max(min(stop, ?2), ?1), "
        "iif(stop > ?1 AND start < ?2, state, ?3) FROM coverage ORDER BY first",
        (*choice[:2], LISTENING),
    )
    return list(map(Span._make, spans))


def _saved(log: sqlite3.Connection, path: Path) -> list[Saved]:
    folders = log.execute(
        "SELECT folder, label, avg(frequency), avg(bandwidth), model, max(recordings.rowid) "
        "FROM recordings LEFT JOIN runs USING (run) GROUP BY folder ORDER BY sum(bytes) DESC"
    )
    root = schema.recordings_folder(path.absolute())
    return [
        Saved(root / name, label, (frequency, bandwidth), model)
        for name, label, frequency, bandwidth, model, _ in folders
        if (root / name).is_dir()
    ]
