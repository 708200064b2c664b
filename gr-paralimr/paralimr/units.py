"""Frequencies as people type and read them."""

import math
import re

_PREFIXES = {"": 1, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}


def parse_hertz(text: str) -> float:
    """2400000, 2.4e6, 2.4M, 2.4 MHz and 2.4MS/s are all the same."""
    parts = re.fullmatch(
        r"([+-]?[\d.]+(?:[eE][+-]?\d+)?) ?([kKMG]?)(?i:hz|sps|s/s)?", text.strip().replace("−", "-")
    )
    if not parts or not math.isfinite(hertz := float(parts[1]) * _PREFIXES[parts[2]]):
        raise ValueError(text)
    return hertz


def format_hertz(hertz: float, digits: int, unit: str = "Hz") -> str:
    prefix = next((name for name in "GMk" if abs(hertz) >= _PREFIXES[name]), "")
    return f"{float(f'{hertz / _PREFIXES[prefix]:.{digits}g}'):.10g} {prefix}{unit}"
