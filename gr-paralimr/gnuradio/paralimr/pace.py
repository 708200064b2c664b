"""Whether making the stream wait would take it below a sample rate that it has to keep."""

import gc
import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gnuradio import gr

MAX_LEAD_SECONDS, MAX_LAG_SECONDS = 10.0, 0.25
CLOCK_TOLERANCE = 1.002
"""So that a radio whose clock runs fast never builds up a lead."""
MAX_BACKLOG_SAMPLES = 5 << 19
"""No radio's driver holds more, so a source that gets this far ahead of its rate is not one."""
SPEED_TOLERANCE = 1.3
"""A ratio. Over its first million samples, a paced stream is this near its rate."""
_STORED = re.compile(r"(file|file_meta|wavfile|vector|null|sig|noise|fastnoise)_source\d+")
_PACING = re.compile("throttle|audio|usrp|soapy|osmo|iio|sdr", re.IGNORECASE)


class Pace:
    """For one run. A radio is never ahead of the clock, so it never waits. A file always may."""

    def __init__(self, inlet: Any) -> None:
        self._inlet = inlet
        self._due = 0.0
        """When the samples taken so far would have been in, at their rate."""
        self._has_waited = False
        self._began, self._seconds_taken = time.monotonic(), 0.0
        self._lead_samples = 0.0
        self._is_unpaced: bool | None = None

    def took(self, count: int, sample_rate: float) -> None:
        now = time.monotonic()
        # Only time lost by waiting here is owed: a slow source is not this block's doing.
        earliest = now - MAX_LAG_SECONDS * self._has_waited
        seconds = count / sample_rate / CLOCK_TOLERANCE if sample_rate else 0.0
        self._due = min(max(self._due, earliest) + seconds, now + MAX_LEAD_SECONDS)
        self._has_waited = False
        self._seconds_taken += seconds
        self._lead_samples = (self._seconds_taken - (now - self._began)) * sample_rate
        if self._lead_samples > MAX_BACKLOG_SAMPLES:
            self._is_unpaced = True

    def may_be_unpaced(self, queued_samples: int) -> bool:
        """Whether the source runs so far ahead that a few more samples would prove it."""
        return not self._is_unpaced and self._lead_samples > queued_samples / 2

    def may_wait(self) -> bool:
        if self._is_unpaced is None:
            speed = self._seconds_taken / max(time.monotonic() - self._began, 1e-6)
            is_on_time = 1 / SPEED_TOLERANCE < speed < SPEED_TOLERANCE
            self._is_unpaced = _is_fed_by_stored_samples(self._inlet, is_on_time)
        self._has_waited = True
        return self._is_unpaced or time.monotonic() < self._due


def _is_fed_by_stored_samples(block: Any, is_on_time: bool) -> bool:
    """Timing cannot tell a slow file from a radio, but the flowgraph can.

    GNU Radio gives a block no way to its flowgraph, so that is sought among Python's objects.
    """
    edges, in_python = [], set()
    for each in gc.get_objects():
        if issubclass(type(each), gr.top_block):
            listed = re.findall(r"^(.+):\d+->(.+):\d+$", each.edge_list(), re.MULTILINE)
            edges += listed if any(block.alias() == target for _, target in listed) else []
        elif issubclass(type(each), gr.gateway.gateway_block) and "gateway" in vars(each):
            in_python.add(each.alias())
    upstream = {block.alias()}
    while more := {source for source, target in edges if target in upstream} - upstream:
        upstream |= more
    sources = upstream - {target for _, target in edges}
    return (
        all(map(_STORED.fullmatch, sources))
        and not any(_PACING.search(name) for edge in edges for name in edge)
        # Somebody else's Python block may pace the stream by sleeping.
        and not (is_on_time and any("paralimr_" not in name for name in upstream & in_python))
        and not (any(name.startswith("file") for name in sources) and _pipes() - _INHERITED_PIPES)
    )


def _pipes() -> set[tuple[str, int]]:
    """A File Source may be fed by rtl_sdr. Its descriptor is inheritable, as Python's are not."""
    found = set()
    for link in Path("/dev/fd").glob("*"):
        with suppress(OSError):
            is_input = os.get_inheritable(int(link.name)) and link.lstat().st_mode & stat.S_IRUSR
            if is_input and stat.S_ISFIFO(link.stat().st_mode):
                found.add((link.name, link.stat().st_ino))
    return found


_INHERITED_PIPES = _pipes()
