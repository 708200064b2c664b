"""Taught labels that are kinds of a class, as DMR is of 4FSK."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

TOLERANCES = {"symbol_rate": 0.02, "subcarrier_spacing": 0.03, "deviation": 0.15, "bandwidth": 0.3}
"""A kind's figures hold to within these shares: what noise does to our measurements of them."""
CLOCKS = ("symbol_rate", "subcarrier_spacing")


@dataclass(frozen=True, kw_only=True)
class Kind:
    of: str
    figures: dict[str, float] = field(default_factory=dict)
    """What tells it from others of its class. There are none where the network itself does."""

    def __post_init__(self) -> None:
        if not all(key in TOLERANCES and 0 < x < math.inf for key, x in dict(self.figures).items()):
            raise ValueError("a kind's figures are out of range")

    def distance(self, figures: Mapping[str, Any]) -> float:
        """Under 1 if they fit. Its clock must have been measured; the rest count if they were."""
        if not any(key in self.figures and figures.get(key) for key in CLOCKS):
            return math.inf
        errors = [
            abs(math.log(figures[key] / own)) / TOLERANCES[key]
            for key, own in self.figures.items()
            if figures.get(key)
        ]
        return math.hypot(*errors) / len(errors) ** 0.5 if max(errors) < 1 else math.inf


def as_kind(kinds: Mapping[str, Kind], label: str, figures: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that change for a signal of this class and these figures, in hertz."""
    if label in kinds:
        return {"kind_of": kinds[label].of}
    own = ((kind.distance(figures), name) for name, kind in kinds.items() if kind.of == label)
    distance, nearest = min(own, default=(math.inf, label))
    return {"label": nearest, "kind_of": label} if distance < 1 else {}
