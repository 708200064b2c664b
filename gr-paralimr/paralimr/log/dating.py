"""Real dates for a stream whose times may be only seconds from its start."""

import time

from paralimr.stream.clock import EARLIEST_DATE

MAX_LAG_SECONDS = 10.0
"""A live stream that is further behind this computer's clock has lost samples, or has stopped."""


class Dating:
    """Without the date at which it `began`, a stream is live, and goes by this computer's clock."""

    def __init__(self, began: float | None) -> None:
        self._origin, self._is_live = began, began is None

    def date_of(self, start: float, duration: float) -> float:
        if start >= EARLIEST_DATE:
            return start
        if self._origin is None:
            self._origin = time.time() - start - duration
        return self._origin + start

    def date_of_latest(self, start: float, duration: float) -> float:
        """Of a stretch that has only just ended, and so tells whether the stream keeps up."""
        date = self.date_of(start, duration)
        lag = time.time() - date - duration
        if self._is_live and start < EARLIEST_DATE and lag > MAX_LAG_SECONDS:
            self._origin = date + lag - start
            return date + lag
        return date
