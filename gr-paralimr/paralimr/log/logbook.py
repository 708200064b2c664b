"""One run's part of a log: its transmissions and coverage, with real dates, and its recordings."""

import math
import os
import secrets
import sqlite3
from collections.abc import Callable, Sequence
from operator import attrgetter
from pathlib import Path

from paralimr.atomic import require_writable
from paralimr.coverage import LISTENING, Coverage
from paralimr.errors import ParalimrError
from paralimr.labels import UNKNOWN, class_key, is_among
from paralimr.log import schema
from paralimr.log.archive import Archive
from paralimr.log.dating import Dating
from paralimr.log.writer import Writer
from paralimr.stream.clock import MAX_JITTER_SECONDS
from paralimr.transmission import Burst, Transmission

EVERY_LABEL, DEFAULT_MEGABYTES = "all", 250
UNLOGGED = "unlogged"
SAVING_SECONDS = 0.1
"""The longest that recordings hold up the next commit."""
REFRESH_SECONDS = 5.0
"""How often what is still on the air has its length brought up to date."""

_measured = attrgetter(*schema.MEASURED)


def checked_log(path: str | os.PathLike[str], max_megabytes: float) -> Path:
    log = Path(path).expanduser().absolute()
    schema.require_log_or_nothing(log)
    require_writable(log)
    if not 0 <= max_megabytes < math.inf:
        raise ParalimrError(f"the budget must be a number of megabytes, not {max_megabytes}")
    return log


class Logbook:
    """Use it from one thread at a time.

    Args:
        path: as `checked_log` returns it.
        keep: the labels whose samples are saved, or "all".
        began: the date of a stream that has none of its own. Without it, the stream is live.
        run: the same number again replaces that run's rows, and adds none twice.
        source: what was surveyed.
        stream: the same for every survey of one recording.
        is_complete: whether the survey takes in every band and SNR.
    """

    def __init__(
        self,
        path: Path,
        warn: Callable[[str], None],
        *,
        keep: Sequence[str] | str = UNKNOWN,
        max_megabytes: float = DEFAULT_MEGABYTES,
        began: float | None = None,
        run: int | None = None,
        source: str | None = None,
        stream: str | None = None,
        is_complete: bool = True,
    ) -> None:
        self.path, self._warn = path, warn
        self._run = secrets.randbits(52) if run is None else run
        self._dating = Dating(began)
        self._source, self._stream, self._is_complete = source, stream, is_complete
        self._model: str | None = None
        self._open: dict[int, Transmission] = {}
        self._dropped, self._is_closing, self._is_whole = 0, False, False
        self._span: Coverage | None = None
        self._guess: Coverage | None = None
        """The span that was made from transmissions which overtook the first stretch."""
        self._is_covered, self._refreshed, self._has_warned = False, 0.0, False
        names = keep.split(",") if isinstance(keep, str) else keep
        self._kept = set(filter(None, map(class_key, names))) if max_megabytes else set()
        self._archive = Archive(
            schema.recordings_folder(self.path), self._run, self._is_kept, 1e6 * max_megabytes, warn
        )
        self._writer = Writer(self.path, warn, self._after_writing)
        self._writer.put("runs", None, (self._run, source, stream, None))

    @property
    def keeps_samples(self) -> bool:
        return bool(self._kept)

    def add(self, found: Transmission) -> None:
        if found.time is None or found.duration is None:
            if not self._has_warned:
                self._warn("nothing is logged until the survey knows its sample rate")
            self._has_warned = True
            return
        date = self._dating.date_of(found.time, found.duration)
        if (before := self._open.pop(found.id, None)) and before.time and self._span:
            # The clock may have been put forward since it began.
            earlier = (before.sample_start - found.sample_start) / max(1, found.sample_count)
            date = before.time - earlier * found.duration
        if not self._is_covered:  # then all that is known is that it heard this
            self._extend(LISTENING, date, date + found.duration, 0, None)
        found = found._replace(time=date)
        if found.state == "open":
            self._open[found.id] = found
        self._put(found)

    def cover(self, stretch: Coverage) -> None:
        if not self._is_covered:
            self._is_covered, self._guess, self._span = True, self._span, None
        if stretch.model != self._model:
            self._model = stretch.model
            self._writer.put("runs", None, (self._run, self._source, self._stream, self._model))
        start = self._dating.date_of_latest(stretch.time, stretch.duration)
        stop = start + stretch.duration
        state = UNLOGGED if self._writer.is_full else stretch.state
        self._extend(state, start, stop, stretch.sample_rate, stretch.frequency)
        if abs(stop - self._refreshed) > REFRESH_SECONDS:
            self._refresh(stop)

    def keep(self, burst: Burst) -> None:
        if self._kept and burst.settings.time is not None:
            settings = burst.settings._replace(time=self._dating.date_of(burst.settings.time, 0))
            self._archive.keep(burst._replace(settings=settings))

    def close(self, is_whole: bool = False) -> None:
        """If the stream `is_whole`, what earlier runs heard in it and this one too is dropped."""
        if self._span:
            self._refresh(self._span.time + self._span.duration)
        self._archive.finish()
        self._is_closing, self._is_whole = True, is_whole
        lost = self._writer.close() + self._dropped
        if lost or self._writer.fault:
            raise ParalimrError(
                f"{lost:,} transmissions could not be written to {self.path}: "
                f"{self._writer.fault or 'it was locked or full for too long'}"
            )

    def reopen(self) -> None:
        """After `close`, to go on with the same run."""
        self._is_closing = False
        self._writer.start()

    def _after_writing(self, log: sqlite3.Connection) -> None:
        if self._guess:
            with log:
                log.execute(schema.FORGET_GUESS, (self._run, self._guess.time))
        self._archive.save(log, math.inf if self._is_closing else SAVING_SECONDS)
        if self._is_whole and self._stream:
            own = {"stream": self._stream, "run": self._run}
            with log:
                log.execute(schema.FORGET_HEARD_AGAIN, own)
                log.execute(schema.FORGET_MISDATED, own | {"is_complete": self._is_complete})
                log.execute(schema.FORGET_MISDATED_COVERAGE, own)

    def _is_kept(self, found: Transmission) -> bool:
        return class_key(EVERY_LABEL) in self._kept or is_among(
            self._kept, found.label, found.kind_of
        )

    def _put(self, found: Transmission) -> None:
        if not self._writer.is_full:
            self._writer.put("transmissions", found.id, (self._run, found.id, *_measured(found)))
        elif found.state == "closed":
            self._dropped += 1

    def _refresh(self, now: float) -> None:
        """So that what is on the air at a kill has nearly its whole length."""
        self._refreshed = now
        for found in self._open.values():
            self._put(found._replace(duration=max(found.duration or 0, now - (found.time or 0))))

    def _extend(
        self, state: str, start: float, stop: float, rate: float, frequency: float | None
    ) -> None:
        span = self._span
        if span and (span.state, span.sample_rate, span.frequency) == (state, rate, frequency):
            end = span.time + span.duration
            if abs(start - end) < MAX_JITTER_SECONDS or not self._is_covered:
                start, stop = span.time, max(stop, end)
        self._span = Coverage(state, 0, 0, start, stop - start, rate, frequency)
        self._writer.put(
            "coverage", start, (self._run, start, stop, state, frequency, rate or None)
        )
