"""The thread that runs a recogniser or surveyor, so that it overlaps the stream's own work."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from paralimr import UNKNOWN, ParalimrError, Recognizer, Surveyor, Transmission, Verdict
from paralimr.errors import cause_line
from paralimr.listener import Listener
from paralimr.stream import Settings

MAX_PUSH_SAMPLES = 1 << 19
GATHER_SAMPLES, GATHER_SECONDS = 1 << 15, 0.01
"""With tuning off, a trickle waits this long for a full batch. The front end gathers its own."""


class Flush(NamedTuple):
    pass


class Skip(NamedTuple):
    sample_count: int


class Gap(NamedTuple):
    """Samples that were skipped, and so are in no verdict."""

    sample_start: int
    sample_count: int


Job = np.ndarray | Settings | Flush | Skip | Recognizer | Surveyor
"""Samples, a change at that point of the stream, or the listener that takes over there."""
Outcome = Verdict | Transmission | Gap


class Worker:
    """Does jobs in order. What is queued survives `stop`, as `lock()` and `unlock()` need."""

    def __init__(self, listener: Listener[Any], log_error: Callable[[str], None]) -> None:
        self.listener = listener
        self._log_error = log_error
        self._last_error = ""
        self._changed = threading.Condition()
        self._jobs: deque[Job] = deque()
        self._verdicts: list[Outcome] = []
        self._settled = 0
        self._working = self._has_news = self._stopping = False
        self._thread: threading.Thread | None = None
        self._joined = np.empty(MAX_PUSH_SAMPLES, np.complex64)  # new memory would cost page faults
        self.queued_samples = 0

    @property
    def busy(self) -> bool:
        """Whether a job is waiting, running, or done but not yet collected."""
        with self._changed:
            return bool(self._jobs) or self._working or self._has_news

    def start(self) -> None:
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="paralimr worker", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        if self._thread:
            self._thread.join()
        self._thread = None

    def restart(self, settings: Settings) -> None:
        """While stopped: forget the last run's stream, but not a model that was on its way."""
        with self._changed:
            for job in self._jobs:
                if isinstance(job, Recognizer | Surveyor):
                    self.listener.close()
                    self.listener = job
            self._jobs.clear()
            self._verdicts, self._has_news = [], False
            self._settled = self.queued_samples = 0
        try:
            self.listener.restart(settings)
        except ParalimrError as error:
            self._log_error(f"keeping the present settings: {error}")
            self.listener.restart(Settings(self.listener.sample_rate, settings.frequency))

    def submit(self, job: Job) -> None:
        with self._changed:
            if isinstance(job, np.ndarray):
                self.queued_samples += len(job)
            elif self._jobs and type(job) is type(self._jobs[-1]) is type(self.listener):
                self._jobs.pop()  # overtaken before it saw a sample
            self._jobs.append(job)
            self._changed.notify_all()

    def skip_queued_samples(self) -> None:
        with self._changed:
            kept: deque[Job] = deque()
            for job in self._jobs:
                if isinstance(job, np.ndarray):
                    self.queued_samples -= len(job)
                    job = Skip(len(job))
                if isinstance(job, Skip) and kept and isinstance(before := kept[-1], Skip):
                    kept[-1] = Skip(before.sample_count + job.sample_count)
                else:
                    kept.append(job)
            self._jobs = kept

    def collect(self, wait_seconds: float = 0) -> tuple[list[Outcome], int]:
        """New verdicts, and the sample before which there will be no more."""
        with self._changed:
            if wait_seconds and not self._has_news:
                self._changed.wait(wait_seconds)
            verdicts, self._verdicts, self._has_news = self._verdicts, [], False
            return verdicts, self._settled

    def _run(self) -> None:
        while (job := self._next_job()) is not None:
            size = len(job) if isinstance(job, np.ndarray) else 0
            end = self.listener.position + (job.sample_count if isinstance(job, Skip) else size)
            try:
                verdicts = self._do(job)
            except Exception as error:  # the stream must go on, whatever failed
                verdicts = self._give_up(end, error)
            with self._changed:
                is_gathering = 0 < size < GATHER_SAMPLES and self._settled == self.listener.settled
                self._verdicts += verdicts
                self._settled = self.listener.settled
                self.queued_samples -= size
                self._working = False
                if verdicts or not is_gathering:
                    self._has_news = True
                    self._changed.notify_all()

    def _next_job(self) -> Job | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._stopping)
            if isinstance(self.listener, Recognizer) and not self.listener.tuning:
                self._changed.wait_for(self._has_batch, GATHER_SECONDS)
            if self._stopping:
                return None
            self._working = True
            job = self._jobs.popleft()
            if not isinstance(job, np.ndarray):
                return job
            chunks, size = [job], len(job)
            while self._jobs and isinstance(chunk := self._jobs[0], np.ndarray):
                if size + len(chunk) > MAX_PUSH_SAMPLES:
                    break
                chunks.append(chunk)
                size += len(chunk)
                self._jobs.popleft()
        return np.concatenate(chunks, out=self._joined[:size]) if len(chunks) > 1 else job

    def _has_batch(self) -> bool:
        is_full = self.queued_samples >= GATHER_SAMPLES
        return self._stopping or is_full or not isinstance(self._jobs[-1], np.ndarray)

    def _do(self, job: Job) -> Sequence[Outcome]:
        if isinstance(job, np.ndarray):
            return self.listener.push(job)
        if isinstance(job, Skip):
            verdicts, start = self.listener.skip(job.sample_count)
            return [*verdicts, Gap(start, self.listener.position - start)]
        if isinstance(job, Settings):
            try:
                return self.listener.apply(job)
            except ParalimrError as error:  # a rate that leaves no room for the search band
                self._log_error(f"keeping the present settings: {error}")
                return self.listener.flush()
        if isinstance(job, Recognizer | Surveyor):
            old: Any = self.listener
            self.listener = job
            return job.take_over(old)
        return self.listener.flush()

    def _give_up(self, end: int, error: Exception) -> list[Verdict]:
        """Call the samples in hand unknown, so that the last label does not seem to cover them."""
        cause = f"{type(error).__name__}: {cause_line(error)}"
        if cause != self._last_error:
            self._log_error(f"recognition failed, and those samples pass as unknown: {cause}")
        self._last_error = cause
        self.listener.skip_to(end)
        return [Verdict(UNKNOWN, 0.0, self._settled, end - self._settled)] * (end > self._settled)
