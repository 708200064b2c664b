"""From the probabilities of a burst's windows to one label."""

from typing import NamedTuple

import numpy as np

from paralimr.front_end.band import Band
from paralimr.front_end.search import MIN_WIDTH
from paralimr.front_end.sighting import Sighting
from paralimr.front_end.tuner import Piece
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard

FLOOR = 1e-3
"""No single window can rule a class out."""
POOLING_EXPONENT = 0.35
"""Windows of one burst share their errors, so n of them count as n to this power."""
CHANGE_WITHIN_BURST, CHANGE_BETWEEN_BURSTS = 0.05, 0.4
CARRY_EXPONENT = 0.6
PAUSE_SECONDS, PAUSE_SAMPLES = 8, 1 << 24
"""How long a bare carrier keeps the label of the speech before it, with and without a rate."""
_CARRY_SPEECH = ("AM", "FM")


class _Carrier(NamedTuple):
    band: Band
    start: int
    stop: int
    keyed: bool


class Evidence:
    """What the stream has shown so far about the signal that is being followed."""

    def __init__(self, card: ModelCard, sample_rate: float) -> None:
        self._card = card
        self._pause = PAUSE_SECONDS * sample_rate or PAUSE_SAMPLES
        self._index = {name: number for number, name in enumerate(card.classes)}
        self._belief = np.full(len(card.classes), 1 / len(card.classes))
        self._band: Band | None = None
        self._speech: tuple[str, float, int] | None = None
        self._carrier: _Carrier | None = None
        self.last = (UNKNOWN, 0.0)

    def with_prefix_test(self, probabilities: np.ndarray, sighting: Sighting) -> np.ndarray:
        """Within one window OFDM is filtered noise. Its cyclic prefix shows over many."""
        if NOISE not in self._index or "OFDM" not in self._index:
            return probabilities
        source, target = self._index[NOISE], self._index["OFDM"]
        if probabilities[:, [source, target]].max() < FLOOR:
            return probabilities
        if not sighting.has_cyclic_prefix:
            source, target = target, source
        elif not sighting.is_noise_like:  # OFDM with a preamble or pilots, or any other repeat
            return probabilities
        moved = probabilities.copy()
        moved[:, target] += moved[:, source]
        moved[:, source] = 0
        return moved

    def are_noise(self, probabilities: np.ndarray) -> np.ndarray:
        if NOISE not in self._index:
            return np.zeros(len(probabilities), bool)
        return probabilities[:, self._index[NOISE]] > 0.8

    def weigh(self, piece: Piece, probabilities: np.ndarray) -> tuple[str, float]:
        """The label and confidence for some of the piece's windows."""
        assert piece.sighting is not None
        band = piece.sighting.band
        change = 1.0
        if piece.continues:
            change = CHANGE_WITHIN_BURST
        elif self._band and band.resembles(self._band, 0.3):
            change = CHANGE_BETWEEN_BURSTS
        prior = ((1 - change) * self._belief + change / len(self._belief)) ** CARRY_EXPONENT
        weight = len(probabilities) ** POOLING_EXPONENT
        belief = prior * np.exp(weight * np.log(probabilities + FLOOR).mean(axis=0))
        if piece.sighting.has_amplitude_sidebands and "CW" in self._index:
            belief[self._index["CW"]] /= 20  # they can be too faint to see in one window
        self._belief, self._band = belief / belief.sum(), band
        best = int(self._belief.argmax())
        label, confidence = self._card.classes[best], float(self._belief[best])
        if confidence < 0.5 and NOISE in self._index and piece.sighting.is_surely_noise:
            label = NOISE
        if confidence < self._card.min_confidence and label != NOISE:
            label = UNKNOWN
        label, confidence = self._through_pauses(piece, label, confidence, probabilities)
        self.last = ("OOK" if self._is_keyed(piece, band, label) else label, confidence)
        return self.last

    def _is_keyed(self, piece: Piece, band: Band, label: str) -> bool:
        """Keying too slow for one window shows as one bare carrier soon after another."""
        if label not in ("CW", "OOK") or "OOK" not in self._index:
            if label != NOISE:
                self._carrier = None
            return False
        start, keyed = piece.start, False
        band = Band.around(band.centre, max(band.width, MIN_WIDTH))
        if self._carrier and band.overlaps(self._carrier.band):
            before = self._carrier
            if piece.start == before.stop:
                start, keyed = (
                    before.start,
                    before.keyed and piece.stop - before.start < self._pause,
                )
            else:
                keyed = piece.start - before.stop < min(
                    8 * (before.stop - before.start), self._pause
                )
        self._carrier = _Carrier(band, start, piece.stop, keyed)
        return keyed

    def _through_pauses(
        self, piece: Piece, label: str, confidence: float, probabilities: np.ndarray
    ) -> tuple[str, float]:
        if not piece.continues:
            self._speech = None
        if label in _CARRY_SPEECH and confidence > 0.7:
            self._speech = (label, confidence, piece.stop)
        elif self._speech and piece.start - self._speech[2] < self._pause:
            # The first and last breath of speech in a window are easily taken for something else.
            fitting = [self._index[n] for n in ("CW", *_CARRY_SPEECH) if n in self._index]
            may_be_speech = probabilities[:, fitting].sum(axis=1).max() > 0.3
            if label == "CW" or (confidence <= 0.7 and may_be_speech):
                return self._speech[:2]
            self._speech = None
        return label, confidence
