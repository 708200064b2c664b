"""The thread that writes a log, so that neither a slow disk nor a lock holds up the stream."""

import sqlite3
import threading
from collections.abc import Callable, Hashable
from pathlib import Path

from paralimr.log import schema

COMMIT_SECONDS, LOCK_SECONDS = 0.25, 2.0
"""A kill loses what came in the first. One attempt waits the second for another writer."""
MAX_WAITING_ROWS = 200_000
"""About 150 MB, or a busy band's hour, are held while the file cannot be written."""

Row = tuple[object, ...]


class Writer:
    """A row replaces any with the same key. `after` is called when all that waited is written."""

    def __init__(
        self, path: Path, warn: Callable[[str], None], after: Callable[[sqlite3.Connection], None]
    ) -> None:
        self._path, self._warn, self._after = path, warn, after
        self._waiting: dict[tuple[str, Hashable], Row] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._connection: sqlite3.Connection | None = None
        self.fault: str | None = None
        """Why the last attempt failed, if it did."""
        self.start()

    def start(self) -> None:
        self._closing.clear()
        self._thread = threading.Thread(target=self._run, name="paralimr log", daemon=True)
        self._thread.start()

    @property
    def is_full(self) -> bool:
        return len(self._waiting) >= MAX_WAITING_ROWS

    def put(self, table: str, key: Hashable, row: Row) -> None:
        with self._lock:
            self._waiting[table, key] = row

    def close(self) -> int:
        """Return how many transmissions could not be written."""
        self._closing.set()
        self._thread.join()
        return sum(table == "transmissions" for table, _ in self._waiting)

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._attempt()
            is_last = self._closing.wait(LOCK_SECONDS if self.fault else COMMIT_SECONDS)
        self._attempt()
        self._disconnect()

    def _attempt(self) -> None:
        with self._lock:
            rows = dict(self._waiting)
        try:
            connection = self._connection = self._connection or self._connect()
            with connection:
                for table in {table for table, _ in rows}:
                    own = [row for (name, _), row in rows.items() if name == table]
                    marks = ", ".join("?" * len(own[0]))
                    connection.executemany(f"REPLACE INTO {table} VALUES ({marks})", own)
            with self._lock:
                self._waiting = {k: r for k, r in self._waiting.items() if rows.get(k) is not r}
            self._after(connection)
            self.fault = None
        except Exception as error:  # one that ended this thread would lose rows in silence
            if not self.fault:
                self._warn(f"cannot write {self._path} now, and will keep trying: {error}")
            self.fault = str(error)
            self._disconnect()

    def _connect(self) -> sqlite3.Connection:
        if self._path.exists():
            schema.open_to_read(self._path, LOCK_SECONDS).close()
        self._connection = sqlite3.connect(self._path, LOCK_SECONDS)
        self._connection.execute("PRAGMA journal_mode = WAL")  # so that readers hold nobody up
        self._connection.executescript(schema.TABLES)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
