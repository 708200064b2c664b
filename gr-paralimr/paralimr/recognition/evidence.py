"""From all the looks at one transmission to its label."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.class_facts import ClassFacts
from paralimr.dsp.band import Band
from paralimr.dsp.statistics import weighted_median
from paralimr.engines import Engine
from paralimr.labels import NOISE, UNKNOWN
from paralimr.measurement.units import Figures
from paralimr.model_card import ModelCard
from paralimr.recognition.second_opinion import look_card
from paralimr.recognition.tuning import Look, is_weak
from paralimr.windows import as_planes, softmax

REMEMBERED_LOOKS = 16


def probabilities_of(looks: Sequence[Look], engine: Engine, card: ModelCard) -> list[np.ndarray]:
    """For each look, those of its windows."""
    if not looks:
        return []
    logits = engine.logits(as_planes(np.concatenate([look.windows for look in looks])))
    ends = np.cumsum([len(look.windows) for look in looks])[:-1]
    found = np.split(softmax(np.nan_to_num(logits).astype(np.float64) / card.temperature), ends)
    is_carrier = card.is_carrier
    for look, own in zip(looks, found, strict=True):
        is_unresolved = look.box.width < thresholds.LINE_WIDTH and not look.is_keyed
        if is_unresolved and look.cycles < thresholds.MIN_SIGNAL_CYCLES and is_carrier.any():
            own[:] = is_carrier / is_carrier.sum()
        elif look.has_amplitude_sidebands or look.is_flat:  # which no one window shows
            own[:] = (own + 1e-30) * ~is_carrier
            own /= own.sum(axis=1, keepdims=True)
    return found


def is_mixed(probabilities: np.ndarray, card: ModelCard, facts: ClassFacts) -> bool:
    """Whether many of a look's windows are plainly of a kind that is measured in another way."""
    sure = probabilities[probabilities.max(axis=1) > thresholds.SETTLED_CONFIDENCE].argmax(axis=1)
    others = sum(
        each.family not in (facts.family, None)
        and each.modulates not in (facts.modulates, "nothing")
        for each in (card.class_facts[number] for number in sure.tolist())
    )
    return bool(facts.family) and others > (1 - thresholds.AGREEING_SHARE) * len(probabilities)


class Finding(NamedTuple):
    label: str = UNKNOWN
    """`noise` where every window looks like it."""
    confidence: float = 0.0
    band: Band | None = None
    snr_db: float | None = None
    belief: np.ndarray | None = None
    """The probability of each class."""


def alternatives(card: ModelCard, label: str, belief: np.ndarray | None) -> Figures:
    """The family, which may be sure where the label is not, and the next best label."""
    if belief is None:
        return {}
    families, ranked = defaultdict[str, float](float), np.argsort(-belief).tolist()
    for facts, probability in zip(card.class_facts, belief.tolist(), strict=True):
        families[facts.family or ""] += probability
    best = card.classes[ranked[0]]
    own = (label, NOISE) if label == UNKNOWN else (label,)  # a noise-like emission is unknown
    others = (card.classes[n] for n in ranked if card.classes[n] not in own)
    figures: Figures = {"runner_up": next(others, None)}
    if label not in (best, UNKNOWN):  # a keyed carrier, or speech in a pause
        return {"family": card.facts_of(label).family}
    family = card.facts_of(label).family or max(families, key=families.__getitem__)
    if family and families[family] >= card.min_confidence:
        figures |= {"family": family, "family_confidence": min(1.0, families[family])}
    return figures


class _Pool:
    """The windows of one kind: with a modulation, of a bare carrier, or like noise."""

    def __init__(self, class_count: int) -> None:
        self.count, self._log_sum, self._votes = 0, np.zeros(class_count), 0.0
        self._looks: list[tuple[Band, float | None, float]] = []
        """The band and SNR of each, and how much of the transmission it stands for."""

    def add(self, probabilities: np.ndarray, look: Look, window_weight: float) -> None:
        if len(probabilities):
            self.count += len(probabilities)
            # A long look has no more windows than a usual one, but its second opinion is better.
            vote = max(1.0, look.cycles / thresholds.LOOK_CYCLES) if is_weak(look.snr_db) else 1.0
            self._votes += vote * len(probabilities)
            logs = np.log(probabilities + thresholds.PROBABILITY_FLOOR)
            self._log_sum += vote * logs.sum(axis=0)
            self._looks = [
                *self._looks,
                (look.band, look.snr_db, window_weight * len(probabilities)),
            ]
            del self._looks[:-REMEMBERED_LOOKS]

    def finding(self, classes: tuple[str, ...]) -> Finding:
        if not self.count:
            return Finding()
        logs = self._log_sum / self._votes * self.count ** look_card()[1].pooling
        belief = np.exp(logs - logs.max())
        edges = (weighted_median((band[n], w) for band, _, w in self._looks) for n in (0, 1))
        snrs = [(snr, weight) for _, snr, weight in self._looks if snr is not None]
        return Finding(
            classes[int(belief.argmax())],
            float(1 / belief.sum()),
            Band(*edges),
            weighted_median(snrs) if snrs else None,
            belief / belief.sum(),
        )


class Evidence:
    def __init__(self, card: ModelCard) -> None:
        self.card = card
        self._modulated, self._carrier, self._noise = (_Pool(len(card.classes)) for _ in range(3))
        self._keyed_looks = self.looks = 0
        self.finding = Finding()

    def add(self, look: Look, probabilities: np.ndarray, has_gaps: bool, since_last: int) -> None:
        """`probabilities` are those of the look's windows. Looks grow rarer, so for the band and
        the SNR each counts for the samples on the air `since_last`."""
        weight = max(since_last, 1) / len(probabilities)
        is_noise = probabilities @ self.card.is_noise > thresholds.NOISE_PROBABILITY
        is_carrier = self.card.is_carrier[probabilities.argmax(axis=1)]
        self._noise.add(probabilities[is_noise], look, weight)
        self._carrier.add(probabilities[is_carrier], look, weight)
        self._modulated.add(probabilities[~is_noise & ~is_carrier], look, weight)
        self.looks += 1
        self._keyed_looks += look.is_keyed or has_gaps
        self.finding = self._weighed()

    def _weighed(self) -> Finding:
        classes, pools = self.card.classes, (self._modulated, self._carrier, self._noise)
        found = self._modulated.finding(classes)
        is_speech = self.card.facts_of(found.label).pauses_as_carrier
        is_speech &= found.confidence > thresholds.SPEECH_CONFIDENCE and self._modulated.count > 1
        if is_speech or self._modulated.count >= thresholds.MODULATED_SHARE * sum(
            pool.count for pool in pools
        ):
            is_unsure = found.confidence < self.card.min_confidence and found.label != NOISE
            return found._replace(label=UNKNOWN) if is_unsure else found
        if self._noise.count > self._carrier.count:
            return self._noise.finding(classes)
        found = self._carrier.finding(classes)
        keyed_as = self.card.facts_of(found.label).keyed_as
        is_keyed = keyed_as in classes and 2 * self._keyed_looks >= self.looks
        return found._replace(label=keyed_as) if keyed_as and is_keyed else found
