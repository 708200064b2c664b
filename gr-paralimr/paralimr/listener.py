"""What a `Recognizer` and a `Surveyor` share: a model, a clock and a place in the stream."""

import os
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from paralimr.blas import OneBlasThread
from paralimr.engines import Placement, ReopeningEngine
from paralimr.errors import ParalimrError
from paralimr.model_file import Model, load_model
from paralimr.stream import Clock, Settings
from paralimr.stream.clock import checked_frequency, checked_rate
from paralimr.transmission import Transmission
from paralimr.verdict import Verdict

Result = TypeVar("Result", Verdict, Transmission)


class Listener(ABC, Generic[Result]):
    def __init__(
        self,
        model: str | os.PathLike[str] | Model,
        sample_rate: float,
        frequency: float | None,
        placement: Placement,
        tune: bool | None = True,
    ) -> None:
        self._clock = Clock(checked_rate(sample_rate), checked_frequency(frequency))
        self.position = 0
        """The number of the next sample to be pushed."""
        self.model = model if isinstance(model, Model) else load_model(model)
        self.tuning = self.model.card.tuning if tune is None else bool(tune)
        is_ours = self.model.graph is not None and placement.engine != "torchscript"
        if placement.device == "auto" and self.tuning and is_ours:
            # Most of this job is the host's anyway, and its networks get a few windows at a time.
            placement = placement._replace(device="cpu")
        self.engine = ReopeningEngine(self.model, placement)
        self._threads = placement.threads
        self._engines, self._one_blas_thread = [self.engine], OneBlasThread()

    @property
    def sample_rate(self) -> float:
        return self._clock.sample_rate

    @property
    def frequency(self) -> float | None:
        return self._clock.frequency

    @property
    @abstractmethod
    def settled(self) -> int:
        """No result that is still to come starts before this sample."""

    def push(self, samples: np.ndarray) -> list[Result]:
        """Take the next samples, which are not kept, and return what they make known."""
        samples = np.ascontiguousarray(samples, dtype=np.complex64)
        if samples.ndim != 1:
            raise ParalimrError(f"samples must be one-dimensional, not of shape {samples.shape}")
        self.position += len(samples)
        with self._one_blas_thread:
            return self._pushed(samples)

    def flush(self) -> list[Result]:
        """Return what is still owed. Pushing may go on; no result spans a flush."""
        with self._one_blas_thread:
            found = self._flushed()
        self.skip_to(self.position)
        return found

    def apply(self, settings: Settings) -> list[Result]:
        """Take these from the next sample on. Only a retune or a gap in time flushes."""
        if not self._clock.is_break(self.position, settings):
            self._clock.set(self.position, settings)
            return []
        self._check(settings)
        found = self._flushed()
        self._clock.set(self.position, settings)
        self.skip_to(self.position)
        return found

    def restart(self, settings: Settings, position: int = 0) -> None:
        """Forget the stream, and begin another at sample number `position`."""
        self._check(settings)
        self._clock = Clock(settings.sample_rate, settings.frequency)
        self.skip_to(position)

    def take_over(self, other: "Listener[Any]") -> list[Result]:
        """Go on with `other`'s stream, and return what it still owed."""
        found = other.flush()
        other.close()
        self._clock = other._clock
        self.skip_to(other.position)
        return found

    def close(self) -> None:
        """Give back the engines' threads and memory, until they are next needed."""
        for engine in self._engines:
            engine.close()

    @abstractmethod
    def skip(self, count: int) -> tuple[list[Result], int]:
        """Pass over `count` samples unseen, still following the same signals.

        Return what was owed, and the first sample that was not looked at.
        """

    @abstractmethod
    def skip_to(self, position: int) -> None:
        """Forget what has no result yet, and go on from sample number `position`."""

    @abstractmethod
    def _pushed(self, samples: np.ndarray) -> list[Result]: ...

    @abstractmethod
    def _flushed(self) -> list[Result]: ...

    @abstractmethod
    def _check(self, settings: Settings) -> None:
        """Refuse settings under which the search band means nothing."""

    @cached_property
    def _detector(self) -> ReopeningEngine:
        from paralimr.detection.detector import open_detector  # SciPy is slow to import

        device = str(self.engine.device or "cpu")  # so that the samples cross to a GPU only once
        self._engines.append(open_detector(placement=Placement(device, threads=self._threads)))
        return self._engines[-1]

    @cached_property
    def _look_network(self) -> ReopeningEngine:
        from paralimr.recognition.second_opinion import open_look_network

        with self._one_blas_thread:  # its first use is slow, and would delay the first verdicts
            self._engines.append(open_look_network())
        return self._engines[-1]
