"""The `auxi` chunk, in which SDR programs note a WAV file's centre frequency and time."""

import re
import struct
from datetime import datetime, timezone

from paralimr.recordings.file_names import NamedSettings
from paralimr.recordings.recording import Capture

_BINARY = struct.Struct("<2H2x5H16xI")
"""Windows' SYSTEMTIME of the start, less the weekday; that of the end; the centre in hertz."""
NAME_PRECISION_SECONDS = 2


def capture_of(chunk: bytes, named: NamedSettings) -> Capture:
    """What the chunk says, or else the file's name."""
    frequency, time = _from_xml(chunk) if b"<" in chunk[:4] else _from_binary(chunk)
    if not frequency or (named.frequency or 0) >= 1 << 32:  # which the chunk has no room for
        frequency = named.frequency
    # Some programs put their local time in the chunk, and nothing there says so.
    if time is None or (
        named.is_utc and named.time and abs(time - named.time) > NAME_PRECISION_SECONDS
    ):
        time = named.time
    return Capture(0, frequency, time)


def _from_binary(chunk: bytes) -> tuple[float | None, float | None]:
    if len(chunk) < _BINARY.size:
        return None, None
    year, month, day, hour, minute, second, milliseconds, frequency = _BINARY.unpack_from(chunk)
    try:
        moment = datetime(year, month, day, hour, minute, second, 1000 * milliseconds, timezone.utc)
    except ValueError:
        return float(frequency), None
    return float(frequency), moment.timestamp()


def _from_xml(chunk: bytes) -> tuple[float | None, float | None]:
    """SDR Console's, in UTF-16."""
    numbers = dict(re.findall(rb'(\w+)="(\d+)"', chunk.replace(b"\0", b"")))
    frequency, time = (float(numbers.get(key, 0)) for key in (b"RadioCenterFreq", b"UTCSeconds"))
    return frequency, time or None
