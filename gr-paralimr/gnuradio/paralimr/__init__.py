"""GNU Radio blocks for modulation recognition."""

from gnuradio.paralimr.classifier_block import classifier

__all__ = ["classifier"]
