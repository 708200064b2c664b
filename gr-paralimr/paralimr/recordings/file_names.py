"""The centre frequency, sample rate and time that recorders put in their files' names."""

import re
from datetime import datetime, timezone
from typing import NamedTuple

from paralimr.units import parse_hertz


class NamedSettings(NamedTuple):
    frequency: float | None = None
    sample_rate: float = 0
    time: float | None = None
    is_utc: bool = False
    """If not, the time was read in this computer's zone."""
    sample_format: str | None = None
    is_audio: bool = False
    """Demodulated, so that the frequency is not the centre of the samples."""


class _Scheme(NamedTuple):
    pattern: str
    time_layout: str = ""
    is_utc: bool = False
    """A Z after the time says so too."""


_HERTZ = r"(?P<frequency>\d+(\.\d+)?[kMG]?)Hz"
_SCHEMES = {
    "GQRX": _Scheme(
        r"gqrx_(?P<time>\d{8}_\d{6})_(?P<frequency>\d+)_(?P<rate>\d+)_(?P<format>fc)\.raw$",
        "%Y%m%d_%H%M%S",
        is_utc=True,
    ),
    "SatDump": _Scheme(
        r"(?P<time>\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d)(-(?P<milliseconds>\d{3})|-[\d.]+)?"
        rf"_(?P<rate>\d+)SPS_{_HERTZ}(.*\.(?P<format>s8|u8|s16|s32|f32)$)?",
        "%Y-%m-%d_%H-%M-%S",
        is_utc=True,
    ),
    "SDR++": _Scheme(
        rf"((?P<audio>audio)|baseband)_{_HERTZ}_(?P<time>\d\d-\d\d-\d\d_\d\d-\d\d-\d{{4}})",
        "%H-%M-%S_%d-%m-%Y",
    ),
    "SDR#, HDSDR, SDRuno and SDRconnect": _Scheme(
        rf"(?P<time>\d{{8}}_\d{{6}})(?P<utc>Z)?_{_HERTZ}(?P<audio>_AF)?", "%Y%m%d_%H%M%S"
    ),
    "SDR#, in a folder for each day": _Scheme(rf"^\d\d-\d\d-\d\d_{_HERTZ}(?P<audio>_AF)?"),
    "SDR Console": _Scheme(rf"\d\d-[a-z]{{3}}-\d{{4}} \d{{6}}\.\d{{3}} {_HERTZ}"),
    "KiwiSDR": _Scheme(
        r"(?P<time>\d{8}T\d{6})(?P<utc>Z)_(?P<frequency>\d+)_.*\.wav$", "%Y%m%dT%H%M%S"
    ),
    "osmocom_fft": _Scheme(
        r"-f(?P<frequency>[\d.]+(e[+-]\d+)?)-s(?P<rate>[\d.]+(e[+-]\d+)?)(-t(?P<time>\d{14}))?",
        "%Y%m%d%H%M%S",
    ),
    "rtl_433": _Scheme(r"_(?P<frequency>\d+(\.\d+)?M)_(?P<rate>\d+(\.\d+)?k)\.\w+$"),
    "URH": _Scheme(r"-(?P<frequency>\d+(_\d+)?[KMG]?)Hz-(?P<rate>\d+(_\d+)?[KMG]?)Sps"),
}
_FORMATS = {"fc": "cf32", "f32": "cf32", "s8": "ci8", "u8": "cu8", "s16": "ci16", "s32": "ci32"}


def settings_in(name: str) -> NamedSettings:
    for scheme in _SCHEMES.values():
        if found := re.search(scheme.pattern, name, re.IGNORECASE):
            parts = {key: text for key, text in found.groupdict().items() if text}
            is_utc = scheme.is_utc or "utc" in parts
            return NamedSettings(
                _hertz(parts.get("frequency", "")),
                _hertz(parts.get("rate", "")) or 0,
                _seconds(parts, scheme.time_layout, is_utc),
                is_utc,
                _FORMATS.get(parts.get("format", "").lower()),
                "audio" in parts,
            )
    return NamedSettings()


def _hertz(text: str) -> float | None:
    try:
        return parse_hertz(text.upper().replace("_", "."))
    except ValueError:
        return None


def _seconds(parts: dict[str, str], layout: str, is_utc: bool) -> float | None:
    try:
        moment = datetime.strptime(parts["time"].upper(), layout)
        whole = moment.replace(tzinfo=timezone.utc if is_utc else None).timestamp()
    except (KeyError, ValueError, OverflowError, OSError):
        return None
    return whole + int(parts.get("milliseconds", 0)) / 1000
