"""Figures are made in cycles a sample. Those that have a unit get it from the sample rate."""

from collections.abc import Mapping
from typing import Any

Figures = dict[str, Any]
"""Fields of a `Verdict` or a `Transmission`, by name."""

RATE_POWERS = {
    **dict.fromkeys(("frequency_offset", "bandwidth"), 1),
    **dict.fromkeys(("symbol_rate", "deviation", "subcarrier_spacing"), 1),
    **dict.fromkeys(("chirp_rate", "drift"), 2),
    "burst_period": -1,
}


def at_rate(figures: Mapping[str, Any], rate: float) -> Figures:
    """Those that depend on the rate, for `rate` times their own. At 0, they are not known."""
    return {
        name: float(figures[name] * rate**power) if rate else None
        for name, power in RATE_POWERS.items()
        if figures.get(name) is not None
    }
