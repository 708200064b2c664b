"""Facts about the two RadioML datasets of the paper."""

from collections.abc import Iterable
from dataclasses import dataclass

from paralimr.labels import class_key

PAPER_MIN_SNR = -4

# The order of Y's columns. The classes.txt that ships with the file is in another, wrong order.
RML2018_CLASSES = (
    *("OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK"),
    *("16APSK", "32APSK", "64APSK", "128APSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM"),
    *("AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC", "FM", "GMSK", "OQPSK"),
)


@dataclass(frozen=True)
class PaperDataset:
    stages: tuple[int, ...]
    trained: tuple[str, ...]
    """The class order behind the paper's results."""
    printed: tuple[str, ...]
    """The order in the paper's text, which is the inverse permutation."""


RML2016 = PaperDataset(
    stages=(5, 3, 3),
    trained=(
        *("CPFSK", "AM-SSB", "QAM16", "PAM4", "8PSK"),
        *("BPSK", "GFSK", "QAM64"),
        *("WBFM", "QPSK", "AM-DSB"),
    ),
    printed=(
        *("CPFSK", "WBFM", "AM-DSB", "GFSK", "8PSK"),
        *("PAM4", "BPSK", "AM-SSB"),
        *("QAM16", "QPSK", "QAM64"),
    ),
)
RML2018 = PaperDataset(
    stages=(12, 6, 6),
    trained=(
        *("32APSK", "AM-DSB-SC", "OOK", "64QAM", "32QAM", "AM-DSB-WC"),
        *("BPSK", "8PSK", "256QAM", "128APSK", "OQPSK", "16APSK"),
        *("16QAM", "GMSK", "64APSK", "8ASK", "FM", "4ASK"),
        *("32PSK", "AM-SSB-SC", "16PSK", "QPSK", "AM-SSB-WC", "128QAM"),
    ),
    printed=(
        *("4ASK", "QPSK", "64QAM", "GMSK", "8ASK", "32QAM"),
        *("128APSK", "BPSK", "16QAM", "AM-SSB-WC", "AM-DSB-SC", "16PSK"),
        *("AM-DSB-WC", "32PSK", "128QAM", "256QAM", "FM", "OQPSK"),
        *("32APSK", "AM-SSB-SC", "8PSK", "16APSK", "64APSK", "OOK"),
    ),
)


def paper_dataset_of(classes: Iterable[str], window: int) -> PaperDataset | None:
    """The paper's dataset of which these classes are all or some."""
    candidate = {128: RML2016, 1024: RML2018}.get(window)
    if candidate and set(map(class_key, classes)) <= set(map(class_key, candidate.trained)):
        return candidate
    return None
