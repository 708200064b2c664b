"""Modulation recognition: push I/Q samples into a `Recognizer` or a `Surveyor`."""

from paralimr.details import Details
from paralimr.errors import ParalimrError
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_file import Model, load_model
from paralimr.recognizer import Recognizer
from paralimr.surveyor import Surveyor
from paralimr.transmission import Transmission
from paralimr.verdict import Verdict

__version__ = "0.1.0"
__all__ = [
    "NOISE",
    "UNKNOWN",
    "Details",
    "Model",
    "ParalimrError",
    "Recognizer",
    "Surveyor",
    "Transmission",
    "Verdict",
    "load_model",
]
