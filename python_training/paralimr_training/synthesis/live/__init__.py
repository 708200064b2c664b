"""The `live` preset: random transmitters, channels and receivers, seen through the front end."""

from paralimr_training.synthesis.live.windows import (
    CLASSES,
    LOWEST_CLEAR_SNR,
    LOWEST_USEFUL_SNR,
    SNR_LABELS,
    WINDOW,
    blocks,
)

__all__ = ["CLASSES", "LOWEST_CLEAR_SNR", "LOWEST_USEFUL_SNR", "SNR_LABELS", "WINDOW", "blocks"]
