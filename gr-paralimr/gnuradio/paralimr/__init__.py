"""GNU Radio blocks for modulation recognition."""

from gnuradio.paralimr.classifier_block import classifier
from gnuradio.paralimr.recorder_block import recorder

__all__ = ["classifier", "recorder"]
