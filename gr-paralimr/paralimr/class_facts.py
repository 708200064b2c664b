"""What the front end needs to know about a class, beyond what one window shows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MAX_PAUSE_SECONDS = 3600
MAX_TONES = 1024
MODULATED = (
    *("nothing", "amplitude", "pulses", "offset pulses", "tones", "minimum shift", "subcarriers"),
    *("audio amplitude", "audio frequency", "sideband", "sweep", None),
)


@dataclass(frozen=True, kw_only=True)
class ClassFacts:
    family: str | None = None
    modulates: str | None = None
    """One of `MODULATED`, which says how it is measured. Without it, whatever shows is."""
    tones: int | None = None
    """Of FSK."""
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
    """Whether that is all that tells it from noise, so that it needs long looks."""
    is_broad: bool = False
    """Whether it holds many kinds of signal, so that a taught label may take one out of it."""
    is_corrected: bool = False
    """Whether a user has taught it more, which the look network knows nothing of."""

    def __post_init__(self) -> None:
        if not (0 <= self.pause_seconds <= MAX_PAUSE_SECONDS and (self.pause_cycles or 0) >= 0):
            raise ValueError("a pause is out of range")
        if self.modulates not in MODULATED or not 2 <= (self.tones or 2) <= MAX_TONES:
            raise ValueError("a class cannot be measured as it says")


def usual_facts(classes: Sequence[str]) -> dict[str, ClassFacts]:
    """Those of the bundled model's classes, for a new model or one from before cards held any."""
    table = json.loads((Path(__file__).parent / "models" / "class_facts.json").read_bytes())
    return {name: ClassFacts(**table[name]) for name in classes if name in table}
