"""The `live` preset: random transmitters, channels and receivers, seen through the front end."""

from paralimr_training.synthesis.live.windows import CLASSES, SNR_LABELS, WINDOW, blocks

__all__ = ["CLASSES", "SNR_LABELS", "WINDOW", "blocks"]
