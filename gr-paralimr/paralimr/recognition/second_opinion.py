"""The look network's opinion of a whole look, and how it is weighed with a model's windows.

It goes by class names, so it serves any model: a class that it lacks keeps the windows' share.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.engines import Engine, ReopeningEngine, open_graph
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_file import BUNDLED_FOLDER
from paralimr.recognition.look_features import FEATURES, features_of
from paralimr.recognition.tuning import Look
from paralimr.windows import softmax

LOOK_NETWORK_PATH = BUNDLED_FOLDER / "look_network.onnx"


class Weights(NamedTuple):
    """Exponents, which the toolkit fits on held-out transmissions."""

    opinion: float
    """One for both networks. Generated signals alone would favour the look network, and real ones
    mislead it more often, so where the two are sure and differ, the answer is unsure."""
    pooling: float
    """Windows of one transmission share their errors, so n of them count as n to this power."""


@cache
def look_card(path: Path = LOOK_NETWORK_PATH) -> tuple[list[str], Weights]:
    """The look network's classes, and the weights."""
    card = json.loads(path.with_suffix(".json").read_bytes())
    return card["classes"], Weights(**card["weights"])


def open_look_network(path: Path = LOOK_NETWORK_PATH) -> ReopeningEngine:
    return open_graph(path, FEATURES, len(look_card(path)[0]))


def in_order_of(classes: Sequence[str], own: Sequence[str], opinion: np.ndarray) -> np.ndarray:
    """NaN for a class that the look network lacks. One that the model lacks counts as unknown."""
    known = dict(zip(own, opinion.tolist(), strict=True))
    known[UNKNOWN] = max(p for name, p in known.items() if name == UNKNOWN or name not in classes)
    return np.array([known.get(name, np.nan) for name in classes])


def fused(windows: np.ndarray, opinion: np.ndarray, weights: Weights) -> np.ndarray:
    """Each window's probabilities, given the opinion of its look."""
    mean, known = windows.mean(axis=0), np.nan_to_num(opinion)
    is_unsure = known.max() < thresholds.OVERRULING_CONFIDENCE
    if is_unsure and mean.max() > 0.5 and known.argmax() != mean.argmax():
        return windows
    shared, windows = ~np.isnan(opinion), windows.copy()
    floor = thresholds.PROBABILITY_FLOOR
    odds = ((windows[:, shared] + floor) * (opinion[shared] + floor)) ** weights.opinion
    share = windows[:, shared].sum(axis=1, keepdims=True)
    windows[:, shared] = share * odds / odds.sum(axis=1, keepdims=True)
    return windows


class SecondOpinion:
    """Of one signal. It costs as much as a look, so it stands for as long as nothing changes."""

    def __init__(self, network: Engine, classes: Sequence[str]) -> None:
        self._network, self._classes = network, classes
        self._opinion: np.ndarray | None = None
        self._favourite, self._cycles, self._age = -1, 0.0, 0
        """When it was formed: the windows' best class and the look's length. Then looks since."""
        self._times_asked = 0

    def weighed(self, look: Look, windows: np.ndarray, may_ask: bool = True) -> np.ndarray:
        mean, (own, weights) = windows.mean(axis=0), look_card()
        favourite, self._age = int(mean.argmax()), self._age + 1
        is_plain = mean.max() > thresholds.PLAIN_CONFIDENCE and self._classes[favourite] != NOISE
        if look.is_line or (is_plain and self._opinion is None):
            return windows
        if self._opinion is not None:
            standing = fused(windows, self._opinion, weights)
            is_longer = look.cycles > thresholds.LONGER_LOOK_RATIO * self._cycles
            is_due = is_longer or self._age >= min(self._times_asked, thresholds.OPINION_LOOKS)
            is_doubtful = standing.mean(axis=0).max() < thresholds.SETTLED_CONFIDENCE
            is_doubtful |= np.nan_to_num(self._opinion).argmax() != favourite
            if favourite == self._favourite and not (may_ask and is_due and is_doubtful):
                return standing
        if not may_ask or look.cycles < thresholds.MIN_OPINION_CYCLES:
            return windows
        logits = np.nan_to_num(self._network.logits(features_of(look).reshape(1, 2, -1)))
        self._opinion = in_order_of(self._classes, own, softmax(logits)[0])
        self._favourite, self._cycles, self._age = favourite, look.cycles, 0
        self._times_asked += 1
        return fused(windows, self._opinion, weights)
