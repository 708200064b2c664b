"""The surveyor behind the block and the command: push samples, get transmissions, flush."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paralimr.coverage import LISTENING, OVERLOADED, Coverage
from paralimr.dsp.band import Band
from paralimr.engines import Placement
from paralimr.kinds import as_kind
from paralimr.listener import Listener
from paralimr.measurement.protocols import protocol_of, protocol_table
from paralimr.measurement.units import at_rate
from paralimr.model_file import DEFAULT_MODEL, Model
from paralimr.search_band import SearchBand, checked_band, search_limits
from paralimr.stream import Settings
from paralimr.transmission import Burst, Transmission

COVERAGE_SECONDS = 0.25


class Surveyor(Listener[Transmission]):
    """Finds and names every signal in a stream of complex samples.

    Each transmission is returned as "open" once it is named, again if its label changes, and as
    "closed" when it ends. How the stream is cut into calls changes nothing. Use it from one thread
    at a time.

    Args:
        model: a bundled name, a path, or what `load_model` returned.
        sample_rate: in samples a second, or 0 if unknown.
        frequency: the stream's centre in hertz, if known.
        bands: where to search, each as `Recognizer` takes it. By default, everywhere.
        is_real: whether the samples are real, so that only positive offsets are searched.
        min_snr_db: leave out weaker transmissions.
        on_burst: called with each transmission's own tuned samples.
        on_coverage: called with each stretch that is surveyed or skipped, if the rate is known.
        details: whether each transmission comes with its `Details`.
        device, engine, threads: as `Recognizer` takes them.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = DEFAULT_MODEL,
        *,
        sample_rate: float = 0,
        frequency: float | None = None,
        bands: Sequence[SearchBand] = (),
        is_real: bool = False,
        min_snr_db: float | None = None,
        on_burst: Callable[[Burst], None] | None = None,
        on_coverage: Callable[[Coverage], None] | None = None,
        details: bool = False,
        device: str = "auto",
        engine: str = "auto",
        threads: int = 0,
    ) -> None:
        from paralimr.survey import Setup  # SciPy is slow to import

        self._bands, self._is_real = list(map(checked_band, bands)), is_real
        super().__init__(model, sample_rate, frequency, Placement(device, engine, threads))
        self._setup = Setup(
            card=self.model.card,
            classifier=self.engine,
            detector=self._detector,
            look_network=self._look_network,
            min_snr_db=min_snr_db,
            gives_details=details,
            is_real=is_real,
        )
        self.on_burst, self.on_coverage = on_burst, on_coverage
        self._protocols = protocol_table()
        self.skip_to(0)

    @property
    def on_burst(self) -> Callable[[Burst], None] | None:
        return self._on_burst

    @on_burst.setter
    def on_burst(self, receive: Callable[[Burst], None] | None) -> None:
        self._on_burst = receive
        self._setup.on_burst = receive and (lambda burst: receive(self._with_settings(burst)))

    @property
    def settled(self) -> int:
        return self._survey.settled

    @property
    def dropped_tracks(self) -> int:
        """How many were dropped, the weakest first, because too many were open at once."""
        return self._setup.dropped_tracks

    def skip(self, count: int) -> tuple[list[Transmission], int]:
        self._cover(LISTENING)
        start, self.position = self.position, self.position + count
        self._cover(OVERLOADED)
        return self._in_real_units(self._survey.skip(count)), start

    def skip_to(self, position: int) -> None:
        from paralimr.survey import Survey

        limits = self._limits(Settings(self.sample_rate, self.frequency))
        self.position = self._covered = position
        self._survey: Survey = Survey(self._setup, limits, self.sample_rate, position)

    def take_over(self, other: Any) -> list[Transmission]:
        found = super().take_over(other)
        self._setup.ids, self._setup.dropped_tracks = other._setup.ids, other.dropped_tracks
        self.on_burst, self.on_coverage = other.on_burst, other.on_coverage
        return found

    def _pushed(self, samples: np.ndarray) -> list[Transmission]:
        if self.position - self._covered >= COVERAGE_SECONDS * self.sample_rate:
            self._cover(LISTENING)
        return self._in_real_units(self._survey.push(samples))

    def _flushed(self) -> list[Transmission]:
        self._cover(LISTENING)
        return self._in_real_units(self._survey.flush())

    def _cover(self, state: str) -> None:
        start, self._covered, rate = self._covered, self.position, self.sample_rate
        if self.on_coverage and rate and (count := self.position - start):
            when = self._clock.time_at(start) or 0.0, count / rate
            tuning = rate, self.frequency
            self.on_coverage(Coverage(state, start, count, *when, *tuning, self.model.name))

    def _check(self, settings: Settings) -> None:
        self._limits(settings)

    def _limits(self, settings: Settings) -> list[Band]:
        bands: Sequence[SearchBand | None] = self._bands or [None]
        found = (search_limits(band, settings, self._is_real) for band in bands)
        merged: list[Band] = []
        for limits in sorted(filter(None, found)):  # a signal may lie across two that touch
            if merged and limits.low <= merged[-1].high:
                limits = Band(merged[-1].low, max(merged.pop().high, limits.high))
            merged.append(limits)
        return merged

    def _in_real_units(self, found: list[Transmission]) -> list[Transmission]:
        converted = list(map(self._converted, found))
        self._clock.forget_before(self._survey.settled)
        return converted

    def _converted(self, found: Transmission) -> Transmission:
        found = found._replace(**at_rate(found._asdict(), rate := self.sample_rate))
        if not rate:
            return self._as_kind(found)
        offset = rate * sum(found.band) / 2
        found = found._replace(
            frequency_offset=offset,
            frequency=None if self.frequency is None else self.frequency + offset,
            bandwidth=rate * (found.band[1] - found.band[0]),
            time=self._clock.time_at(found.sample_start),
            duration=found.sample_count / rate,
        )
        found = self._as_kind(found)
        return found._replace(protocol=protocol_of(found, self._protocols))

    def _as_kind(self, found: Transmission) -> Transmission:
        kinds = self.model.card.kinds
        return found._replace(**as_kind(kinds, found.label, found._asdict())) if kinds else found

    def _with_settings(self, burst: Burst) -> Burst:
        if not (rate := self.sample_rate):
            return burst
        centre = None if self.frequency is None else self.frequency + burst.centre * rate
        settings = Settings(burst.rate * rate, centre, self._clock.time_at(burst.sample_start))
        return burst._replace(transmission=self._converted(burst.transmission), settings=settings)
