"""Whether making the stream wait would take it below its sample rate."""

import time

MAX_LEAD_SECONDS, MAX_LAG_SECONDS = 10.0, 0.25
CLOCK_TOLERANCE = 1.002
"""So that a radio whose clock runs fast never builds up a lead."""


class Pace:
    """A radio is never ahead of the clock, so it never waits. A file may, by its lead."""

    def __init__(self) -> None:
        self._due = 0.0
        """When the samples taken so far would have been in, at their rate."""
        self._has_waited = False

    def took(self, count: int, sample_rate: float) -> None:
        now = time.monotonic()
        # Only time lost by waiting here is owed: a slow source is not this block's doing.
        earliest = now - MAX_LAG_SECONDS * self._has_waited
        seconds = count / sample_rate / CLOCK_TOLERANCE if sample_rate else 0.0
        self._due = min(max(self._due, earliest) + seconds, now + MAX_LEAD_SECONDS)
        self._has_waited = False

    def may_wait(self) -> bool:
        self._has_waited = True
        return time.monotonic() < self._due
