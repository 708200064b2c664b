"""The tags with which a receiver announces its settings."""

import math
from typing import Any

RETUNE_ARGUMENTS = {"rx_rate": "sample_rate", "rx_freq": "frequency", "rx_time": "time"}


def retune_arguments(key: str, value: Any) -> dict[str, float]:
    """What a tag means for `Recognizer.retune`: nothing, if it is another tag or nonsense."""
    if (argument := RETUNE_ARGUMENTS.get(key)) is None:
        return {}
    try:
        # UHD's time is a pair of whole and fractional seconds.
        number = float(sum(value) if isinstance(value, tuple) else value)
    except (TypeError, ValueError):
        return {}
    usable = math.isfinite(number) and (argument != "sample_rate" or number > 0)
    return {argument: number} if usable else {}
