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
from paralimr.engines import Engine, Placement, ReopeningEngine, open_graph
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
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
    """It gets one look at a time, for which one thread is the fastest."""
    return open_graph(path, FEATURES, len(look_card(path)[0]), Placement("cpu", threads=1))


def in_order_of(classes: Sequence[str], own: Sequence[str], opinion: np.ndarray) -> np.ndarray:
    """NaN for a class that the look network lacks. One that the model lacks counts as unknown."""
    known = dict(zip(own, opinion.tolist(), strict=True))
    known[UNKNOWN] = max(p for name, p in known.items() if name == UNKNOWN or name not in classes)
    return np.array([known.get(name, np.nan) for name in classes])


def opinion_of(
    look: Look, network: Engine, classes: Sequence[str], own: Sequence[str] = ()
) -> np.ndarray:
    """In the order of `classes`. The network's `own` are the bundled one's, unless given."""
    logits = np.nan_to_num(network.logits(features_of(look).reshape(1, 2, -1)))
    return in_order_of(classes, own or look_card()[0], softmax(logits)[0])


def fused(windows: np.ndarray, opinion: np.ndarray, weights: Weights) -> np.ndarray:
    """Each window's probabilities, given the opinion of its look."""
    shared, windows = ~np.isnan(opinion), windows.copy()
    floor = thresholds.PROBABILITY_FLOOR
    odds = ((windows[:, shared] + floor) * (opinion[shared] + floor)) ** weights.opinion
    share = windows[:, shared].sum(axis=1, keepdims=True)
    windows[:, shared] = share * odds / odds.sum(axis=1, keepdims=True)
    return windows


def needs_opinion(look: Look, windows: np.ndarray, card: ModelCard) -> bool:
    mean = windows.mean(axis=0)
    favourite = card.classes[int(mean.argmax())]
    is_noise_like = favourite == NOISE or card.facts_of(favourite).has_cyclic_prefix
    longest = max(stop - start for start, stop in look.bursts) * look.band.width
    is_scattered = longest < thresholds.MIN_OPINION_CYCLES
    enough = thresholds.CONVINCING_CONFIDENCE if is_scattered else thresholds.PLAIN_CONFIDENCE
    is_plain = mean.max() > enough and (is_scattered or not is_noise_like)
    return not (is_plain or look.is_line or look.cycles < thresholds.MIN_OPINION_CYCLES)


class SecondOpinion:
    """Of one signal. It costs as much as a look, so it stands for as long as nothing changes."""

    def __init__(self, network: Engine, card: ModelCard) -> None:
        self._network, self._card = network, card
        self._opinion: np.ndarray | None = None
        self._favourite, self._cycles, self._age = -1, 0.0, 0
        """When it was formed: the windows' best class and the look's length. Then looks since."""
        self._times_asked = 0

    def weighed(
        self, look: Look, windows: np.ndarray, is_sure: bool, may_ask: bool = True
    ) -> np.ndarray:
        """The probabilities of the look's `windows`, given the whole. `is_sure` is the detector."""
        favourite, self._age = int(windows.mean(axis=0).argmax()), self._age + 1
        if favourite != self._favourite:
            self._opinion = None
        if may_ask and needs_opinion(look, windows, self._card) and self._is_due(look):
            self._opinion = opinion_of(look, self._network, self._card.classes)
            self._favourite, self._cycles, self._age = favourite, look.cycles, 0
            self._times_asked += 1
        is_users_word = self._card.class_facts[favourite].is_corrected
        is_users_word &= windows[:, favourite].mean() > thresholds.CORRECTED_CONFIDENCE
        if self._opinion is not None and not (look.is_line or is_users_word):
            windows = fused(windows, self._opinion, look_card()[1])
        return self._by_prefix(windows, look, is_sure)

    def _by_prefix(self, windows: np.ndarray, look: Look, is_sure: bool) -> np.ndarray:
        """Noise with a cyclic prefix is OFDM. Without one OFDM is only noise, unless the detector
        is sure of it, and it comes and goes as an idle cell does or is plainly OFDM as a whole."""
        is_ofdm, is_noise = self._card.has_cyclic_prefix, self._card.is_noise
        claimed, noise = windows @ is_ofdm, windows @ is_noise
        least = 1 - thresholds.NOISE_PROBABILITY
        if not (is_ofdm.any() and is_noise.any()) or max(claimed + noise) <= least:
            return windows
        if look.has_cyclic_prefix:
            return windows * ~is_noise + np.outer(noise, is_ofdm / is_ofdm.sum())
        if claimed.max() <= least:
            return windows
        backing = 0 if self._opinion is None else np.nansum(self._opinion[is_ofdm])
        if is_sure and (backing > thresholds.SETTLED_OPINION or not look.is_noise_like):
            return windows
        # The prefix may yet be too short or too rare to find, so OFDM stays the runner-up.
        kept = np.minimum(claimed, thresholds.UNPROVEN_OFDM_SHARE * (claimed + noise))
        scales = np.where(is_ofdm, (kept / (claimed + 1e-300))[:, None], 1)
        return windows * scales + np.outer(claimed - kept, is_noise)

    def _is_due(self, look: Look) -> bool:
        if self._opinion is None:
            return True
        is_settled = self._opinion[self._favourite] > thresholds.SETTLED_OPINION
        is_longer = look.cycles > thresholds.LONGER_LOOK_RATIO * self._cycles
        is_old = self._age >= min(self._times_asked, thresholds.OPINION_LOOKS)
        return not is_settled and (is_longer or is_old)
