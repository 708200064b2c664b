"""The label of the signal that is being followed, as it stands after each look."""

from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.dsp.band import Band
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
from paralimr.recognition.follower import Piece
from paralimr.recognition.second_opinion import look_card


class _Carrier(NamedTuple):
    band: Band
    start: int
    stop: int
    is_keyed: bool


class _Speech(NamedTuple):
    label: str
    confidence: float
    stop: int


class RunningEvidence:
    """Unlike a transmission's, it soon forgets, so that a change of modulation shows at once."""

    def __init__(self, card: ModelCard, sample_rate: float) -> None:
        self._card, facts = card, card.class_facts
        self._may_be_speech = np.array(
            [each.is_carrier or each.pauses_as_carrier for each in facts]
        )
        self._keyed_as = next((f.keyed_as for f in facts if f.keyed_as in card.classes), None)
        self._pause = thresholds.CARRIER_PAUSE_SECONDS * (sample_rate or thresholds.ASSUMED_RATE)
        self.belief = np.full(len(card.classes), 1 / len(card.classes))
        self._band: Band | None = None
        self._speech: _Speech | None = None
        self._carrier: _Carrier | None = None
        self.last = (UNKNOWN, 0.0)

    def weigh(self, piece: Piece, probabilities: np.ndarray) -> None:
        """With those of the windows of the piece's look."""
        assert piece.look is not None
        band, change = piece.look.band, 1.0
        if piece.continues:
            change = thresholds.CHANGE_WITHIN_BURST
        elif self._band and band.resembles(self._band, thresholds.SAME_BAND_TOLERANCE):
            change = thresholds.CHANGE_BETWEEN_BURSTS
        # A receiver's gain control can hide a burst's edges, so that some windows hold only noise.
        is_telling = probabilities @ self._card.is_noise <= thresholds.NOISE_PROBABILITY
        if is_telling.any() and not is_telling.all() and not piece.look.is_noise_like:
            probabilities = probabilities[is_telling]
        prior = (1 - change) * self.belief + change / len(self.belief)
        logs = np.log(probabilities + thresholds.PROBABILITY_FLOOR).mean(axis=0)
        weight = len(probabilities) ** look_card()[1].pooling
        belief = prior**thresholds.CARRY_EXPONENT * np.exp(weight * logs)
        self.belief, self._band = belief / belief.sum(), band
        best = int(self.belief.argmax())
        label, confidence = self._card.classes[best], float(self.belief[best])
        if confidence < self._card.min_confidence and label != NOISE:
            label = UNKNOWN if piece.is_sure else NOISE
        label, confidence = self._through_pauses(piece, label, confidence, probabilities)
        is_at_dc = not (piece.is_sure or band.is_beside_centre)
        if is_at_dc and self._card.facts_of(label).is_carrier:
            label = NOISE  # the receiver's DC offset
        self.last = (self._keyed(piece, label), confidence)

    def _keyed(self, piece: Piece, label: str) -> str:
        """Keying too slow for one window shows as one bare carrier soon after another."""
        assert piece.look is not None
        keyed_as = self._keyed_as
        if not keyed_as or not (self._card.facts_of(label).keyed_as or label == keyed_as):
            self._carrier = self._carrier if label == NOISE else None
            return label
        band, before = piece.look.box, self._carrier
        start, is_keyed = piece.start, piece.look.is_keyed
        stop = max(piece.stop, piece.look.bursts[-1][1])
        if before and band.overlaps(before.band):
            if piece.continues or start <= before.stop:  # a new track with no gap is no keying
                start = before.start
                is_keyed |= before.is_keyed and stop - start < self._pause
            else:
                longest_gap = thresholds.KEYING_GAP_RATIO * (before.stop - before.start)
                is_keyed |= start - before.stop < min(longest_gap, self._pause)
        self._carrier = _Carrier(band, start, stop, is_keyed)
        return keyed_as if is_keyed else label

    def _through_pauses(
        self, piece: Piece, label: str, confidence: float, probabilities: np.ndarray
    ) -> tuple[str, float]:
        speech, is_sure = self._speech, confidence > thresholds.SPEECH_CONFIDENCE
        if self._card.facts_of(label).pauses_as_carrier and is_sure:
            self._speech = _Speech(label, confidence, piece.stop)
            return label, confidence
        if speech and piece.continues and piece.start - speech.stop < self._pause:
            # The first and last breath of speech in a window are easily taken for something else.
            may_be_speech = (
                probabilities @ self._may_be_speech
            ).max() > 1 - thresholds.SPEECH_CONFIDENCE
            if self._card.facts_of(label).is_carrier or (may_be_speech and not is_sure):
                return speech.label, speech.confidence
        self._speech = None
        return label, confidence
