"""Modulation recognition: push I/Q samples into a `Recognizer`, get verdicts."""

from paralimr.errors import ParalimrError
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_file import Model, load_model
from paralimr.recognizer import Recognizer
from paralimr.verdict import Verdict

__version__ = "0.1.0"
__all__ = ["NOISE", "UNKNOWN", "Model", "ParalimrError", "Recognizer", "Verdict", "load_model"]
