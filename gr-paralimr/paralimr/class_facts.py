"""What the front end needs to know about a class, beyond what one window shows."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ClassFacts:
    pause_seconds: float = 0
    """How long its transmitter may be silent within one transmission..."""
    pause_cycles: float | None = None
    """...but no longer than this many cycles of its bandwidth."""
    is_carrier: bool = False
    keyed_as: str | None = None
    """What it is called if it goes on and off more slowly than a window."""
    pauses_as_carrier: bool = False
    """Whether it leaves a bare carrier between words."""
    has_cyclic_prefix: bool = False
    """Whether that is all that tells it from noise."""


@cache
def _known_facts() -> dict[str, ClassFacts]:
    entries = json.loads((Path(__file__).parent / "models" / "class_facts.json").read_bytes())
    return {name: ClassFacts(**facts) for name, facts in entries.items()}


def facts_of(label: str) -> ClassFacts:
    return _known_facts().get(label, ClassFacts())
