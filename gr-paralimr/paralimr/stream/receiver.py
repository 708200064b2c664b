"""Reconciling what the user states with what a radio's tags announce.

Decimators and translating filters pass a radio's tags on unchanged, so behind one the tags
describe another stream. Then the user's values stand, and the tags tell only how they change.
"""

import itertools
import math
import sys
from collections import deque
from collections.abc import Callable

from paralimr.stream.clock import Clock, Settings
from paralimr.stream.tags import Announcement
from paralimr.units import format_hertz

RATE_TOLERANCE = 1.05
"""A ratio. A radio rounds the rate that it is asked for by less, and resamplers change it more."""
LATE_RATE_TOLERANCE = 2.0
"""A first tag in mid-stream may be a real change of rate, but hardly to over twice as much."""
OPENING_SAMPLES = 1 << 13
"""A radio's first tags come within this many, even behind the delay of a filter."""
FREQUENCY_TOLERANCE_HZ = 100.0
"""A radio tunes at least this near to what it is asked."""
REMEMBERED_STATEMENTS = 64
"""A slider makes this many at most before the radio's tags catch up."""


class _Follower:
    """Moves a stated value by the steps of the tags, unless the user has stated that step too."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._statements: deque[float] = deque(maxlen=REMEMBERED_STATEMENTS)

    def note(self, before: float, stated: float) -> None:
        self._statements.extend([stated] if self._statements else [before, stated])

    def is_news(self, step: float) -> bool:
        for (_, old), (place, new) in itertools.combinations(enumerate(self._statements), 2):
            if abs(new - old - step) <= self._tolerance:
                for _ in range(place):
                    self._statements.popleft()
                return False
        self._statements.clear()
        return True


class Receiver:
    """One stream's settings at sample `position`, which `advance` moves on.

    `state` and `hear` return the settings from the next sample on, or None if nothing is new.
    """

    def __init__(
        self,
        sample_rate: float = 0,
        frequency: float | None = None,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.stated, self._warn = Settings(sample_rate, frequency), warn
        self.restart()

    def restart(self, position: int = 0) -> None:
        """Begin another stream, of which only what the user stated is known."""
        self.position = position
        self.clock = Clock(self.stated.sample_rate, self.stated.frequency)
        # Whoever joins a stream under way has missed its first tags.
        self._opening_end = math.inf if position else OPENING_SAMPLES
        self._tagged: Announcement = {}
        self._is_resampled = self._is_shifted = False
        self._rates = _Follower(math.log(RATE_TOLERANCE))
        self._frequencies = _Follower(FREQUENCY_TOLERANCE_HZ)

    @property
    def settings(self) -> Settings:
        return Settings(self.clock.sample_rate, self.clock.frequency)

    @property
    def time(self) -> float | None:
        """Of the next sample, if the radio has told the time."""
        return None if self.clock.told_time is None else self.clock.time_at(self.position)

    def advance(self, count: int) -> None:
        self.position += count
        self.clock.forget_before(self.position)

    def state(self, sample_rate: float = 0, frequency: float | None = None) -> Settings | None:
        """The user's new values. Companion repeats the old ones too, which changes nothing."""
        stated, settings = self.stated, self.settings
        if sample_rate and sample_rate != stated.sample_rate:
            self._rates.note(math.log(settings.sample_rate or sample_rate), math.log(sample_rate))
            stated, settings = (s._replace(sample_rate=sample_rate) for s in (stated, settings))
        if frequency is not None and frequency != stated.frequency:
            self._frequencies.note(settings.frequency or frequency, frequency)
            stated, settings = (s._replace(frequency=frequency) for s in (stated, settings))
        self.stated = stated
        return self._apply(settings)

    def hear(
        self, announcement: Announcement, is_exact: bool = False, is_relayed: bool = False
    ) -> Settings | None:
        """`is_exact` is for tags that are known to describe this very stream, and `is_relayed`
        for what a block upstream was told, which yields to any centre that this one was."""
        rate, frequency, _ = self.settings
        if "sample_rate" in announcement:
            rate = self._rate_after(announcement["sample_rate"], is_exact)
        if "frequency" in announcement:
            tagged = announcement["frequency"]
            if "frequency" not in self._tagged and frequency is not None and not is_exact:
                # At the radio's own rate, a filter can move the centre only within the band.
                shift, is_opening = abs(frequency - tagged), self.position < self._opening_end
                is_moved = is_opening and (is_relayed or shift <= rate / 2)
                self._is_shifted = self._is_resampled or (
                    is_moved and shift > FREQUENCY_TOLERANCE_HZ
                )
            frequency = self._frequency_after(tagged)
        self._tagged |= announcement
        return self._apply(Settings(rate, frequency, announcement.get("time")))

    def _apply(self, settings: Settings) -> Settings | None:
        if settings == self.settings:
            return None
        self.clock.set(self.position, settings)
        return settings

    def _rate_after(self, tagged: float, is_exact: bool) -> float:
        rate, last = self.clock.sample_rate, self._tagged.get("sample_rate")
        if last is None and rate and not is_exact:
            if self.position < self._opening_end:
                self._is_resampled = not 1 / RATE_TOLERANCE < tagged / rate < RATE_TOLERANCE
            else:
                self._is_resampled = tagged / rate > LATE_RATE_TOLERANCE
            if self._is_resampled:
                self._warn(
                    f"tags give a sample rate of {format_hertz(tagged, 7)}, as they would before a "
                    f"decimator; keeping the stated {format_hertz(rate, 7)} (state 0 to use theirs)"
                )
        if tagged == last:
            return rate
        if not self._is_resampled:
            return tagged
        is_news = last is not None and self._rates.is_news(math.log(tagged) - math.log(last))
        followed = rate * (tagged / last) if last and is_news else rate
        return min(max(followed, sys.float_info.min), sys.float_info.max)

    def _frequency_after(self, tagged: float) -> float:
        frequency, last = self.clock.frequency, self._tagged.get("frequency")
        if frequency is None:
            return tagged
        if tagged == last:
            return frequency
        if not self._is_shifted:
            return tagged
        is_news = last is not None and self._frequencies.is_news(tagged - last)
        return frequency + (tagged - last) if last is not None and is_news else frequency
