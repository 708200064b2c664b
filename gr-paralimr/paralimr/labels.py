"""Class names."""

import re

NOISE = "noise"
UNKNOWN = "unknown"


def class_key(name: str) -> str:
    """What two spellings of one class share: QAM16, 16QAM and 16-qam give the same key."""
    plain = re.sub(r"[\s_-]", "", name).upper()
    return re.sub(r"^(QAM|PAM|PSK|APSK|ASK|FSK)(\d+)$", r"\2\1", plain)
