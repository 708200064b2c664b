"""Class names."""

import re
from collections.abc import Container

NOISE = "noise"
UNKNOWN = "unknown"
ANALOGUE, CARRIER = "analogue", "carrier"
"""Families. With nothing to say, an analogue transmitter sends a bare carrier."""


def class_key(name: str) -> str:
    """What two spellings of one class share: QAM16, 16QAM and 16-qam give the same key."""
    plain = re.sub(r"[\s_-]", "", name).upper()
    return re.sub(r"^(QAM|PAM|PSK|APSK|ASK|FSK)(\d+)$", r"\2\1", plain)


def is_among(keys: Container[str], label: str, kind_of: str | None) -> bool:
    """Whether a label has one of these `class_key`s. A class stands for its kinds too."""
    return class_key(label) in keys or class_key(kind_of or label) in keys
