"""Naming the system that a transmission belongs to, from a table of what each is known to send."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import click

from paralimr.errors import ParalimrError
from paralimr.labels import class_key
from paralimr.model_file import BUNDLED_FOLDER
from paralimr.transmission import Transmission
from paralimr.units import parse_hertz

BUNDLED_TABLE = BUNDLED_FOLDER / "protocols.json"
TOLERANCES = {
    **{"symbol_rate": 0.01, "subcarrier_spacing": 0.02, "chirp_rate": 0.05, "deviation": 0.12},
    **{"bandwidth": 0.25, "burst_period": 0.03, "duration": 0.1, "frequency": 0.0},
}
"""How far a figure may be from one that the table gives as a single value: about our own error."""
TELLING = ("symbol_rate", "subcarrier_spacing", "chirp_rate")
"""A system that has one of these is never named without it. Others count where they are known."""
ENDLESS_SECONDS = 1000
"""A system that may go on this long is named while it is on. Others wait to show their length."""
MAX_NAMES, MIN_CONFIDENCE = 3, 0.6

Ranges = list[tuple[float, float]]


class Protocol(NamedTuple):
    name: str
    ranges: dict[str, Ranges]
    needs: tuple[str, ...]

    def fits(self, found: Transmission) -> bool:
        for key, ranges in self.ranges.items():
            value = getattr(found, key)
            if key == "duration" and found.state == "open":
                longest = max(high for _, high in ranges)
                if longest >= ENDLESS_SECONDS:
                    continue
                value = value if value > longest else None
            if value is None:
                if key in self.needs:
                    return False
                continue
            # A channel is where the signal lies on it, however far out the receiver's crystal is.
            slack = (found.bandwidth or 0) / 2 if key == "frequency" else 0
            if not any(low - slack <= abs(value) <= high + slack for low, high in ranges):
                return False
        return True


Table = dict[str, list[Protocol]]
"""By the key of each label that they may have."""


def protocol_of(found: Transmission, table: Table) -> str | None:
    """The best evidence wins: a system that was known by its frequency before one that was not."""
    if max(found.confidence, found.family_confidence or 0) < MIN_CONFIDENCE:
        return None
    keys = dict.fromkeys(map(class_key, (found.label, found.kind_of or found.label)))
    fitting = [each for key in keys for each in table.get(key, ()) if each.fits(found)]
    placed = [each for each in fitting if "frequency" in each.needs]
    names = list(dict.fromkeys(each.name for each in placed or fitting))
    return " or ".join(names) if 0 < len(names) <= MAX_NAMES else None


def users_table() -> Path:
    usual = Path(click.get_app_dir("paralimr"), "protocols.json")
    return Path(os.environ.get("PARALIMR_PROTOCOLS") or usual).expanduser()


def protocol_table() -> Table:
    """A user's entries take the place of bundled ones of the same name."""
    is_given = os.environ.get("PARALIMR_PROTOCOLS") or users_table().exists()
    own = _entries(users_table()) if is_given else []
    names = {protocol.name for protocol, _ in own}
    table: Table = defaultdict(list)
    for protocol, labels in own + [e for e in _entries(BUNDLED_TABLE) if e[0].name not in names]:
        for label in labels:
            table[class_key(label)].append(protocol)
    return table


def _entries(path: Path) -> list[tuple[Protocol, list[str]]]:
    where = f"the protocol table {path}"
    try:
        entries = _listed(json.loads(path.read_bytes()))
        parsed = []
        for number, entry in enumerate(entries, 1):
            where = f"entry {number} of the protocol table {path}"
            parsed.append(_parsed(entry if isinstance(entry, dict) else {}))
        return parsed
    except OSError as error:
        raise ParalimrError(f"cannot read {where}: {error.strerror}") from None
    except (TypeError, ValueError) as error:
        raise ParalimrError(f"{where} is wrong: {error}") from None


def _parsed(entry: dict[str, Any]) -> tuple[Protocol, list[str]]:
    name, labels, needs = (entry.pop(key, []) for key in ("name", "labels", "needs"))
    labels, needs = _listed(labels), _listed(needs)
    if not (name and labels and all(isinstance(text, str) for text in (name, *labels))):
        raise ValueError("it needs a name and labels")
    if strange := [key for key in entry if key not in TOLERANCES]:
        raise ValueError(f"{strange[0]!r} is none of {', '.join(TOLERANCES)}")
    if not entry or [] in entry.values() or any(key not in entry for key in needs):
        raise ValueError("it must give a figure, and all that it needs")
    ranges = {
        key: [_range(each, TOLERANCES[key]) for each in _listed(values)]
        for key, values in entry.items()
    }
    return Protocol(name, ranges, (*TELLING, *needs)), labels


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _range(value: object, tolerance: float) -> tuple[float, float]:
    try:
        low, *high = map(parse_hertz, str(value).split(":"))
        (top,) = high or [low]
        if 0 <= low <= top:
            return (low, top) if high else (low * (1 - tolerance), low * (1 + tolerance))
    except ValueError:
        pass
    raise ValueError(f'{value!r} is neither a figure such as "4.8k" nor a range such as "4k:5k"')
