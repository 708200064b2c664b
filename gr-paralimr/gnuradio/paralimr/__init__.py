"""GNU Radio blocks for modulation recognition."""

from gnuradio.paralimr.classifier_block import classifier
from gnuradio.paralimr.display_block import display
from gnuradio.paralimr.gate_block import gate
from gnuradio.paralimr.logger_block import logger
from gnuradio.paralimr.recorder_block import recorder
from gnuradio.paralimr.survey_block import survey
from gnuradio.paralimr.waterfall_block import waterfall

__all__ = ["classifier", "display", "gate", "logger", "recorder", "survey", "waterfall"]
