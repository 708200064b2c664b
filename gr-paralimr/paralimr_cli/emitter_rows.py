"""Emitters in words, for people and for programs."""

import shlex
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from paralimr import UNKNOWN
from paralimr.log.emitters import Emitter
from paralimr.log.reading import Heard
from paralimr.model_file import DEFAULT_MODEL
from paralimr.units import format_hertz

KEYS = ("id", *Emitter._fields[:-1], "recordings", "teach")
HEADINGS = (
    *("emitter", "frequency", "bandwidth", "label", "protocol", "symbol rate", "SNR", "count"),
    *("on the air", "interval", "first heard, UTC", "last heard"),
)
_TIME_UNITS = ((86_400 * 2, 86_400, "d"), (7200, 3600, "h"), (120, 60, "min"), (1, 1, "s"))


def iso(time: float) -> str:
    text = datetime.fromtimestamp(time, timezone.utc).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def _date(time: float) -> str:
    return iso(time)[:19].replace("T", " ")


def _length(seconds: float) -> str:
    size, unit = next(((s, u) for least, s, u in _TIME_UNITS if seconds >= least), (1e-3, "ms"))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def teaching_command(emitter: Emitter) -> str | None:
    if emitter.label != UNKNOWN or not emitter.saved:
        return None
    # Unlike its number, its frequency will not stand for another in tomorrow's report.
    name = emitter.saved.folder.name.replace(UNKNOWN, "Signal")
    model = emitter.saved.model or DEFAULT_MODEL
    addition = f"{name}={emitter.saved.folder}"
    return shlex.join(["paralimr", "learn", model, "--add", addition, "--out", f"{name}.pt"])


def record_of(number: int, emitter: Emitter) -> dict[str, Any]:
    dated = emitter._asdict() | {k: iso(getattr(emitter, k)) for k in ("first_heard", "last_heard")}
    folder = dated.pop("saved") and emitter.saved and str(emitter.saved.folder)
    whole = {
        "id": number,
        **dated,
        "recordings": folder,
        "teach": teaching_command(emitter),
    }
    return {key: value for key, value in whole.items() if value is not None}


def cells_of(number: int, emitter: Emitter) -> list[tuple[str, float | None]]:
    """Under `HEADINGS`: each one's text, and the number to sort it by."""
    place, offset = emitter.frequency, emitter.frequency_offset or 0
    where = (
        "+" * (offset > 0) + format_hertz(offset, 5) if place is None else format_hertz(place, 7)
    )
    rate, snr, interval = emitter.symbol_rate, emitter.snr_db, emitter.usual_interval
    return [
        (str(number), number),
        (where, place or offset),
        (format_hertz(emitter.bandwidth, 3), emitter.bandwidth),
        (emitter.label, None),
        (emitter.protocol or "", None),
        (format_hertz(rate, 4, "Bd") if rate else "", rate or 0),
        ("" if snr is None else f"{round(snr)} dB", snr or 0),
        (f"{emitter.count:,}", emitter.count),
        (_length(emitter.seconds_on_air), emitter.seconds_on_air),
        (_length(interval) if interval else "", interval or 0),
        (_date(emitter.first_heard), emitter.first_heard),
        (_date(emitter.last_heard), emitter.last_heard),
    ]


def summary(heard: Heard, emitter_count: int, lost: Mapping[str, float]) -> str:
    """`lost` is the seconds of each kind of outage."""
    text = " from ".join(
        f"{count:,} {noun}{'s' * (count != 1)}"
        for count, noun in ((len(heard.rows), "transmission"), (emitter_count, "emitter"))
    )
    if heard.coverage:
        last = max(span.stop for span in heard.coverage)
        text += f", {_date(heard.coverage[0].start)} to {_date(last)} UTC"
    return text + "".join(f"; {state} for {_length(seconds)}" for state, seconds in lost.items())
