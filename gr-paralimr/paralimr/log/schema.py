"""The log's tables, which docs/formats.md describes."""

import sqlite3
from contextlib import closing
from pathlib import Path

from paralimr.errors import ParalimrError

FORMAT_VERSION, APPLICATION_ID = 1, int.from_bytes(b"PIMR", "big")
MEASURED = {
    **dict.fromkeys(("state", "label", "kind_of", "family", "runner_up"), "TEXT"),
    **dict.fromkeys(("protocol", "sideband"), "TEXT"),
    **dict.fromkeys(("confidence", "family_confidence", "time", "duration", "snr_db"), "REAL"),
    **dict.fromkeys(("frequency", "frequency_offset", "bandwidth", "drift"), "REAL"),
    **dict.fromkeys(("symbol_rate", "deviation", "subcarrier_spacing", "chirp_rate"), "REAL"),
    **dict.fromkeys(("duty_cycle", "burst_period"), "REAL"),
    **dict.fromkeys(("bursts", "clipped", "sample_start", "sample_count"), "INTEGER"),
}
"""The columns that are a transmission's fields of the same names."""
TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, source TEXT, stream TEXT, model TEXT);
CREATE TABLE IF NOT EXISTS transmissions (
    run INTEGER NOT NULL, id INTEGER NOT NULL,
    {", ".join(f"{name} {kind}" for name, kind in MEASURED.items())},
    UNIQUE (run, id)
);
CREATE INDEX IF NOT EXISTS transmissions_by_time ON transmissions (time);
CREATE TABLE IF NOT EXISTS coverage (
    run INTEGER NOT NULL, start REAL NOT NULL, stop REAL NOT NULL, state TEXT NOT NULL,
    frequency REAL, sample_rate REAL,
    UNIQUE (run, start)
);
CREATE TABLE IF NOT EXISTS recordings (
    run INTEGER NOT NULL, id INTEGER NOT NULL, folder TEXT NOT NULL, name TEXT NOT NULL,
    label TEXT, frequency REAL, bandwidth REAL, bytes INTEGER, digest TEXT,
    UNIQUE (run, id)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
FORGET_GUESS = "DELETE FROM coverage WHERE run = ? AND start = ? AND sample_rate IS NULL"
_MISDATED_RUNS = """
SELECT run FROM runs WHERE stream != :stream
AND stream LIKE substr(:stream, 1, instr(:stream, ':')) || '_%' AND instr(:stream, ':')
"""
"""A stream is CONTENT:CLOCK. The same content on another clock had a wrong rate or date."""
FORGET_MISDATED = f"""
DELETE FROM transmissions AS old WHERE run IN ({_MISDATED_RUNS}) AND (:is_complete OR EXISTS (
    SELECT 1 FROM transmissions AS new WHERE new.run = :run
    AND new.sample_start < old.sample_start + old.sample_count
    AND old.sample_start < new.sample_start + new.sample_count
    AND abs(new.frequency_offset * new.duration / new.sample_count
        - old.frequency_offset * old.duration / old.sample_count)
        < new.bandwidth * new.duration / new.sample_count / 2
))
"""
"""A survey of only some signals replaces only those, found by their place in the samples."""
FORGET_MISDATED_COVERAGE = f"""
DELETE FROM coverage AS old WHERE run IN ({_MISDATED_RUNS})
AND NOT EXISTS (SELECT 1 FROM transmissions WHERE run = old.run)
"""
FORGET_HEARD_AGAIN = """
DELETE FROM transmissions AS old
WHERE run IN (SELECT run FROM runs WHERE stream = :stream AND run != :run) AND EXISTS (
    SELECT 1 FROM transmissions AS new WHERE +new.run = :run
    AND new.time BETWEEN old.time - 0.1 AND old.time + old.duration
    AND new.time + new.duration > old.time
    AND abs(new.frequency_offset - old.frequency_offset) < max(new.bandwidth, old.bandwidth) / 2
)
"""


def recordings_folder(log: Path) -> Path:
    return log.with_name(f"{log.stem}-recordings")


def open_to_read(path: Path, seconds_to_wait: float = 10) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", seconds_to_wait, uri=True)
    try:
        (application,), (version,) = (
            connection.execute(f"PRAGMA {name}").fetchone()
            for name in ("application_id", "user_version")
        )
        if application != APPLICATION_ID and _has_tables(connection):
            raise ParalimrError(f"{path} is a database of another program, and not a log")
        if version > FORMAT_VERSION:
            raise ParalimrError(f"{path} needs a newer gr-paralimr")
    except BaseException:
        connection.close()
        raise
    return connection


def require_log_or_nothing(path: Path) -> None:
    """One that is only locked passes, and is looked at again before it is written."""
    if path.is_dir():
        raise ParalimrError(f"the log {path} is a folder; give it a file's name")
    try:
        if path.exists():
            with closing(open_to_read(path, 0)):
                pass
    except sqlite3.OperationalError:
        pass
    except sqlite3.DatabaseError as error:
        raise ParalimrError(f"{path} is not a log: {error}") from None


def _has_tables(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0])
