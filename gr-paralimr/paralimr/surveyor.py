"""The surveyor behind the block and the command: push samples, get transmissions, flush."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from paralimr.dsp.band import Band
from paralimr.engines import ReopeningEngine
from paralimr.errors import ParalimrError
from paralimr.model_file import DEFAULT_MODEL, Model, load_model
from paralimr.search_band import SearchBand, checked_band, search_limits
from paralimr.stream import Clock, Settings
from paralimr.stream.clock import checked_frequency, checked_rate
from paralimr.transmission import Burst, Transmission


class Surveyor:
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
        device, engine: for the classifier, as `Recognizer` takes them.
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
        device: str = "auto",
        engine: str = "auto",
    ) -> None:
        from paralimr.detection.detector import open_detector  # SciPy is slow to import
        from paralimr.survey import Setup

        settings = Settings(checked_rate(sample_rate), checked_frequency(frequency))
        self._bands, self._is_real = list(map(checked_band, bands)), is_real
        self.model = model if isinstance(model, Model) else load_model(model)
        self.engine, self._detector = ReopeningEngine(self.model, device, engine), open_detector()
        self._setup = Setup(
            card=self.model.card,
            classifier=self.engine,
            detector=self._detector,
            min_snr_db=min_snr_db,
        )
        self.on_burst = on_burst
        self.position = self._dropped_before = 0
        self.restart(settings)

    @property
    def on_burst(self) -> Callable[[Burst], None] | None:
        return self._on_burst

    @on_burst.setter
    def on_burst(self, receive: Callable[[Burst], None] | None) -> None:
        self._on_burst = receive
        self._setup.on_burst = receive and (lambda burst: receive(self._with_settings(burst)))

    @property
    def sample_rate(self) -> float:
        return self.clock.sample_rate

    @property
    def frequency(self) -> float | None:
        return self.clock.frequency

    @property
    def settled(self) -> int:
        """No transmission that is still to be returned starts before this sample."""
        return self._survey.settled

    @property
    def dropped_tracks(self) -> int:
        """How many were dropped, the weakest first, because too many were open at once."""
        return self._dropped_before + self._survey.tracker.dropped

    def push(self, samples: np.ndarray) -> list[Transmission]:
        """Take the next samples, which are not kept, and return what they make known."""
        samples = np.asarray(samples, dtype=np.complex64)
        if samples.ndim != 1:
            raise ParalimrError(f"samples must be one-dimensional, not of shape {samples.shape}")
        self.position += len(samples)
        return self._in_real_units(self._survey.push(samples))

    def flush(self) -> list[Transmission]:
        """Close every transmission. Pushing may go on."""
        found = self._in_real_units(self._survey.flush())
        self.skip_to(self.position)
        return found

    def skip(self, count: int) -> tuple[list[Transmission], int]:
        """Pass over `count` samples unseen. Transmissions that were on the air stay open.

        Return what was owed, and the first sample that was not surveyed.
        """
        start, self.position = self.position, self.position + count
        return self._in_real_units(self._survey.skip(count)), start

    def apply(self, settings: Settings) -> list[Transmission]:
        """Take these from the next sample on. Only a retune or a gap in time flushes."""
        if not self.clock.is_break(self.position, settings):
            self.clock.set(self.position, settings)
            return []
        self._limits(settings)  # may refuse
        found = self._in_real_units(self._survey.flush())
        self.clock.set(self.position, settings)
        self.skip_to(self.position)
        return found

    def restart(self, settings: Settings, position: int = 0) -> None:
        """Forget the stream, and begin another at sample number `position`."""
        self._limits(settings)
        self.clock = Clock(settings.sample_rate, settings.frequency)
        self.skip_to(position)

    def skip_to(self, position: int) -> None:
        """Forget the open transmissions, and go on from sample number `position`."""
        from paralimr.survey import Survey

        if hasattr(self, "_survey"):
            self._dropped_before = self.dropped_tracks
        limits = self._limits(Settings(self.sample_rate, self.frequency))
        self.position = position
        self._survey: Survey = Survey(self._setup, limits, self.sample_rate, position)

    def take_over(self, other: "Surveyor") -> list[Transmission]:
        """Go on with `other`'s stream, and return the transmissions that it had open, closed."""
        found = other.flush()
        other.close()
        self.clock, self._setup.ids = other.clock, other._setup.ids
        self.on_burst = other.on_burst
        self.skip_to(other.position)
        self._dropped_before = other.dropped_tracks
        return found

    def close(self) -> None:
        """Give back the engines' threads and memory, until they are next needed."""
        self.engine.close()
        self._detector.close()

    def _limits(self, settings: Settings) -> list[Band]:
        bands: Sequence[SearchBand | None] = self._bands or [None]
        found = (search_limits(band, settings, self._is_real) for band in bands)
        return [limits for limits in found if limits]

    def _in_real_units(self, found: list[Transmission]) -> list[Transmission]:
        converted = list(map(self._converted, found))
        self.clock.forget_before(self._survey.settled)
        return converted

    def _converted(self, found: Transmission) -> Transmission:
        if not (rate := self.sample_rate):
            return found
        offset = rate * sum(found.band) / 2
        return found._replace(
            frequency_offset=offset,
            frequency=None if self.frequency is None else self.frequency + offset,
            bandwidth=rate * (found.band[1] - found.band[0]),
            time=self.clock.time_at(found.sample_start),
        )

    def _with_settings(self, burst: Burst) -> Burst:
        if not (rate := self.sample_rate):
            return burst
        centre = None if self.frequency is None else self.frequency + burst.centre * rate
        settings = Settings(burst.rate * rate, centre, self.clock.time_at(burst.sample_start))
        return burst._replace(transmission=self._converted(burst.transmission), settings=settings)
