"""The one recogniser behind the block and the command line: push samples, get verdicts, flush."""

import math
import os

import numpy as np

from paralimr.engines import ReopeningEngine
from paralimr.errors import ParalimrError
from paralimr.model_file import DEFAULT_MODEL, Model, load_model
from paralimr.raw_path import RawPath
from paralimr.verdict import Verdict

SMOOTHING_REACH = 7
"""With tuning off and emit="change", a verdict draws on this many windows on either side."""


class Recognizer:
    """Turns a stream of complex samples into verdicts, whose spans are in order and never overlap.

    How the stream is cut into calls never changes a verdict. Use it from one thread at a time.

    Args:
        model: a bundled name, a path, or what `load_model` returned.
        sample_rate: in samples a second, or 0 if unknown.
        frequency: the receiver's centre frequency in hertz, if known.
        emit: "every" for all verdicts, "change" for only those that differ from the last.
        tune: whether to find, centre and resample the signal. None lets the model decide.
        band: (low, high) limits of the search, as offsets from the centre: in hertz, or in
            fractions of the sample rate while that is unknown.
        device: "auto", "cpu" or "cuda:N".
        engine: "auto", "openvino" or "torchscript".
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Model = DEFAULT_MODEL,
        *,
        sample_rate: float = 0,
        frequency: float | None = None,
        emit: str = "every",
        tune: bool | None = None,
        band: tuple[float, float] | None = None,
        device: str = "auto",
        engine: str = "auto",
    ) -> None:
        if emit not in ("change", "every"):
            raise ParalimrError(f'emit must be "change" or "every", not {emit!r}')
        self.sample_rate = _checked_rate(sample_rate)
        self.frequency = frequency
        self.position = 0
        """The number of the next sample to be pushed."""
        self.model = model if isinstance(model, Model) else load_model(model)
        self.engine = ReopeningEngine(self.model, device, engine)
        self._clock = (0, 0.0)  # a sample number and its time
        changes_only = emit == "change"
        reach = SMOOTHING_REACH if changes_only else 0
        self._path = RawPath(self.model.card, self.engine, reach, changes_only)

    @property
    def settled(self) -> int:
        """No verdict that is still to come starts before this sample."""
        return self._path.settled

    def push(self, samples: np.ndarray) -> list[Verdict]:
        """Take the next samples, which are not kept, and return the verdicts that they complete."""
        samples = np.ascontiguousarray(samples, dtype=np.complex64)
        if samples.ndim != 1:
            raise ParalimrError(f"samples must be one-dimensional, not of shape {samples.shape}")
        self.position += len(samples)
        return self._in_real_units(self._path.push(samples))

    def flush(self) -> list[Verdict]:
        """Return the verdicts still owed. Pushing may go on; no verdict spans a flush."""
        verdicts = self._in_real_units(self._path.flush())
        self._path.restart(self.position)
        return verdicts

    def retune(
        self,
        *,
        sample_rate: float | None = None,
        frequency: float | None = None,
        time: float | None = None,
    ) -> list[Verdict]:
        """Flush, then apply what is given from the next sample on. `time` is that sample's."""
        rate = self.sample_rate if sample_rate is None else _checked_rate(sample_rate)
        verdicts = self.flush()
        if time is None:
            time = self.time_at(self.position)
        if time is not None:
            self._clock = (self.position, float(time))
        self.sample_rate = rate
        if frequency is not None:
            self.frequency = float(frequency)
        return verdicts

    def skip_to(self, position: int) -> None:
        """Forget the samples that have no verdict yet, and go on from sample number `position`."""
        self.position = position
        self._path.restart(position)

    def take_over(self, other: "Recognizer") -> list[Verdict]:
        """Go on with `other`'s stream, and return the verdicts that it still owed."""
        verdicts = other.flush()
        other.engine.close()
        self.sample_rate, self.frequency = other.sample_rate, other.frequency
        self._clock = other._clock
        self.skip_to(other.position)
        return verdicts

    def time_at(self, sample: int) -> float | None:
        """The time of a sample since the last retune, if the sample rate is known."""
        origin, time = self._clock
        return time + (sample - origin) / self.sample_rate if self.sample_rate else None

    def _in_real_units(self, verdicts: list[Verdict]) -> list[Verdict]:
        if not self.sample_rate and self.frequency is None:
            return verdicts
        return [
            verdict._replace(frequency=self.frequency, time=self.time_at(verdict.sample_start))
            for verdict in verdicts
        ]


def _checked_rate(sample_rate: float) -> float:
    if not 0 <= sample_rate < math.inf:
        raise ParalimrError(f"the sample rate must be positive, or 0 if unknown, not {sample_rate}")
    return float(sample_rate)
