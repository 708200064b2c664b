"""A stream's settings, and the time of each of its samples."""

import math
from collections import deque
from numbers import Real
from typing import NamedTuple

from paralimr.errors import ParalimrError

MAX_JITTER_SECONDS = 0.01
"""Time stamps that a computer puts on buffers are this far out, with no sample lost."""
EARLIEST_DATE = 946_684_800
"""The year 2000, in seconds since 1970. An earlier time counts from when the radio started."""


class Settings(NamedTuple):
    """What holds from one sample on."""

    sample_rate: float = 0
    """0 if unknown."""
    frequency: float | None = None
    time: float | None = None
    """Of that sample, in seconds. None lets the clock run on."""


class _Anchor(NamedTuple):
    sample: int
    time: float
    sample_rate: float


class Clock:
    """Counts from zero until it is told the time."""

    def __init__(self, sample_rate: float = 0, frequency: float | None = None) -> None:
        self.sample_rate, self.frequency = sample_rate, frequency
        self.told_time: float | None = None
        """The last time that it was told, if any."""
        self._anchors = deque([_Anchor(0, 0.0, sample_rate)])

    def is_break(self, sample: int, settings: Settings) -> bool:
        """Whether samples from here on are apart from the last: retuned, or after a gap."""
        if (settings.sample_rate, settings.frequency) != (self.sample_rate, self.frequency):
            return True
        if settings.time is None or settings.time == self.told_time:
            return False
        expected = self.time_at(sample)
        return expected is not None and abs(settings.time - expected) > MAX_JITTER_SECONDS

    def set(self, sample: int, settings: Settings) -> None:
        if settings.time is not None or settings.sample_rate != self.sample_rate:
            time = self.time_at(sample) if settings.time is None else settings.time
            last = self._anchors[-1]
            if time is None:  # a rate that is learnt late held all along
                sample, time = last.sample, last.time
            self._anchors.append(_Anchor(sample, time, settings.sample_rate))
        if settings.time is not None:
            self.told_time = settings.time
        self.sample_rate, self.frequency = settings.sample_rate, settings.frequency

    def time_at(self, sample: int) -> float | None:
        """None if that needs a sample rate which is not known."""
        for anchor in reversed(self._anchors):  # or else the first
            if anchor.sample <= sample:
                break
        if anchor.sample_rate:
            return anchor.time + (sample - anchor.sample) / anchor.sample_rate
        return anchor.time if sample == anchor.sample and self.told_time is not None else None

    def forget_before(self, sample: int) -> None:
        while len(self._anchors) > 1 and self._anchors[1].sample <= sample:
            self._anchors.popleft()


def checked_frequency(frequency: float | None) -> float | None:
    if frequency is not None and not (isinstance(frequency, Real) and math.isfinite(frequency)):
        raise ParalimrError(f"the frequency must be a number of hertz or None, not {frequency!r}")
    return None if frequency is None else float(frequency)


def checked_rate(sample_rate: float) -> float:
    if not (isinstance(sample_rate, Real) and 0 <= float(sample_rate) < math.inf):
        raise ParalimrError(
            f"the sample rate must be a positive number, or 0 if unknown, not {sample_rate!r}"
        )
    return float(sample_rate)
