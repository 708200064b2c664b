"""The one recogniser behind the block and the command line: push samples, get verdicts, flush."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from paralimr.engines import Placement
from paralimr.errors import ParalimrError
from paralimr.listener import Listener
from paralimr.measurement.units import at_rate
from paralimr.model_file import DEFAULT_MODEL, Model
from paralimr.recognition.idle_path import IdlePath
from paralimr.recognition.raw_path import RawPath
from paralimr.search_band import SearchBand, checked_band, search_limits
from paralimr.stream import Settings
from paralimr.stream.clock import checked_frequency, checked_rate
from paralimr.verdict import Verdict

if TYPE_CHECKING:
    from paralimr.recognition.tuned_path import TunedPath


class Recognizer(Listener[Verdict]):
    """Turns a stream of complex samples into verdicts, whose spans are in order and never overlap.

    How the stream is cut into calls never changes a verdict. Use it from one thread at a time.

    Args:
        model: a bundled name, a path, or what `load_model` returned.
        sample_rate: in samples a second, or 0 if unknown.
        frequency: the receiver's centre frequency in hertz, if known.
        emit: "every" for all verdicts, "change" for only those that differ from the last.
        tune: whether to find, centre and resample the signal. None lets the model decide.
        band: (low, high) limits of the search, as offsets from the centre: in hertz, or in
            fractions of the sample rate while that is unknown. Or a `RadioBand`.
        is_real: whether the samples are real, so that only positive offsets are searched.
        details: whether each verdict on a signal comes with its `Details`.
        device: "auto", "cpu" or "cuda:N".
        engine: "auto", "openvino" or "torchscript".
        threads: how many the networks get on the CPU, or 0 for one on each core.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = DEFAULT_MODEL,
        *,
        sample_rate: float = 0,
        frequency: float | None = None,
        emit: str = "every",
        tune: bool | None = None,
        band: SearchBand | None = None,
        is_real: bool = False,
        details: bool = False,
        device: str = "auto",
        engine: str = "auto",
        threads: int = 0,
    ) -> None:
        if emit not in ("change", "every"):
            raise ParalimrError(f'emit must be "change" or "every", not {emit!r}')
        super().__init__(model, sample_rate, frequency, Placement(device, engine, threads), tune)
        self._changes_only = emit == "change"
        self._band, self._is_real = _checked_band(band, self.tuning), is_real
        self._gives_details = details
        self._path = self._new_path()

    @property
    def settled(self) -> int:
        return self._path.settled

    def retune(
        self,
        *,
        sample_rate: float | None = None,
        frequency: float | None = None,
        time: float | None = None,
    ) -> list[Verdict]:
        """As `apply`, keeping what is not given. `time` is the next sample's."""
        return self.apply(
            Settings(
                self.sample_rate if sample_rate is None else checked_rate(sample_rate),
                self.frequency if frequency is None else checked_frequency(frequency),
                time,
            )
        )

    def skip(self, count: int) -> tuple[list[Verdict], int]:
        verdicts, start = self._flushed(), self.settled
        self.position += count
        self._path.resume_at(self.position)
        return verdicts, start

    def skip_to(self, position: int) -> None:
        self.position = position
        self._path = self._new_path()

    def _pushed(self, samples: np.ndarray) -> list[Verdict]:
        return self._in_real_units(self._path.push(samples))

    def _flushed(self) -> list[Verdict]:
        return self._in_real_units(self._path.flush())

    def _check(self, settings: Settings) -> None:
        search_limits(self._band, settings, self._is_real)

    def _new_path(self) -> "RawPath | TunedPath | IdlePath":
        card, changes_only, rate = self.model.card, self._changes_only, self.sample_rate
        if not self.tuning:
            clock = self._clock if rate else None
            return RawPath(
                card, self.engine, changes_only, self.position, clock, self._gives_details
            )
        limits = search_limits(self._band, Settings(rate, self.frequency), self._is_real)
        if limits is None:
            return IdlePath(self.position)
        from paralimr.recognition.tuned_path import TunedPath  # SciPy is slow to import

        return TunedPath(
            card,
            self.engine,
            self._detector,
            self._look_network,
            changes_only,
            self.position,
            limits,
            rate,
            self._gives_details,
        )

    def _in_real_units(self, verdicts: list[Verdict]) -> list[Verdict]:
        if self.tuning:
            verdicts = list(self._converted(verdicts))
        self._clock.forget_before(self.settled)
        return verdicts

    def _converted(self, verdicts: list[Verdict]) -> Iterator[Verdict]:
        rate = self.sample_rate
        for verdict in verdicts:
            if verdict.frequency_offset is not None:
                figures = at_rate(verdict._asdict(), rate)
                if rate and self.frequency is not None:
                    figures["frequency"] = self.frequency + figures["frequency_offset"]
                verdict = verdict._replace(**figures)
            yield verdict._replace(time=self._clock.time_at(verdict.sample_start) if rate else None)


def _checked_band(band: SearchBand | None, tuning: bool) -> SearchBand | None:
    if band is None:
        return None
    if not tuning:
        raise ParalimrError("a search band needs tuning, which is off for this model")
    return checked_band(band)
