"""From all the looks at one transmission to its label."""

from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.class_facts import facts_of
from paralimr.front_end import statistics
from paralimr.front_end.band import Band
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
from paralimr.recognition.tuning import Look

REMEMBERED_LOOKS = 16


class Finding(NamedTuple):
    label: str = UNKNOWN
    """`noise` where every window looks like it."""
    confidence: float = 0.0
    band: Band | None = None
    snr_db: float | None = None


class _Pool:
    """The windows of one kind: with a modulation, of a bare carrier, or like noise."""

    def __init__(self, class_count: int) -> None:
        self.count, self._log_sum = 0, np.zeros(class_count)
        self._looks: list[tuple[Band, float | None, int]] = []

    def add(self, probabilities: np.ndarray, look: Look) -> None:
        if len(probabilities):
            self.count += len(probabilities)
            self._log_sum += np.log(probabilities + thresholds.PROBABILITY_FLOOR).sum(axis=0)
            self._looks = [*self._looks, (look.band, look.snr_db, len(probabilities))]
            del self._looks[:-REMEMBERED_LOOKS]

    def finding(self, classes: tuple[str, ...]) -> Finding:
        if not self.count:
            return Finding()
        logs = self._log_sum / self.count * self.count**thresholds.POOLING_EXPONENT
        belief = np.exp(logs - logs.max())
        bands = [band for band, _, count in self._looks for _ in range(count)]
        snrs = [snr for _, snr, _ in self._looks if snr is not None]
        return Finding(
            classes[int(belief.argmax())],
            float(1 / belief.sum()),
            Band(*np.median(bands, axis=0).tolist()),
            float(np.median(snrs)) if snrs else None,
        )


class Evidence:
    def __init__(self, card: ModelCard) -> None:
        self._card = card
        facts = [facts_of(name) for name in card.classes]
        self._is_carrier = np.array([each.is_carrier for each in facts])
        self._has_prefix = np.array([each.has_cyclic_prefix for each in facts])
        self._is_noise = np.array(card.classes) == NOISE
        self._modulated, self._carrier, self._noise = (_Pool(len(facts)) for _ in range(3))
        self._keyed_looks = self.looks = 0
        self.finding = Finding()

    def add(self, look: Look, probabilities: np.ndarray, has_gaps: bool) -> None:
        """`probabilities` are those of the look's windows."""
        probabilities = self._with_prefix_test(probabilities.astype(np.float64), look)
        if look.has_amplitude_sidebands:
            probabilities[:, self._is_carrier] /= thresholds.FAINT_SIDEBAND_ODDS
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        is_noise = probabilities @ self._is_noise > thresholds.NOISE_PROBABILITY
        is_carrier = self._is_carrier[probabilities.argmax(axis=1)]
        self._noise.add(probabilities[is_noise], look)
        self._carrier.add(probabilities[is_carrier], look)
        self._modulated.add(probabilities[~is_noise & ~is_carrier], look)
        self.looks += 1
        self._keyed_looks += look.is_keyed or has_gaps
        self.finding = self._weighed()

    def _with_prefix_test(self, probabilities: np.ndarray, look: Look) -> np.ndarray:
        """Within one window OFDM is filtered noise. Its cyclic prefix shows over many."""
        alike = self._has_prefix | self._is_noise
        if alike.sum() != 2 or probabilities[:, alike].max() < thresholds.PROBABILITY_FLOOR:
            return probabilities
        has_prefix = statistics.has_cyclic_prefix(look.tuned, 1 / look.occupancy)
        cycles = len(look.tuned) * look.occupancy
        if has_prefix and statistics.distance_from_gaussian(look.tuned) > 0.15 + 4 / cycles**0.5:
            return probabilities  # OFDM with a preamble or pilots, or any other repeat
        total = probabilities[:, alike].sum(axis=1, keepdims=True)
        probabilities[:, alike] = (
            total * (self._has_prefix if has_prefix else self._is_noise)[alike]
        )
        return probabilities

    def _weighed(self) -> Finding:
        classes, pools = self._card.classes, (self._modulated, self._carrier, self._noise)
        found = self._modulated.finding(classes)
        is_speech = facts_of(found.label).pauses_as_carrier
        is_speech &= found.confidence > thresholds.SPEECH_CONFIDENCE and self._modulated.count > 1
        if is_speech or self._modulated.count >= thresholds.MODULATED_SHARE * sum(
            pool.count for pool in pools
        ):
            is_unsure = found.confidence < self._card.min_confidence and found.label != NOISE
            return found._replace(label=UNKNOWN) if is_unsure else found
        if self._noise.count > self._carrier.count:
            return self._noise.finding(classes)
        found = self._carrier.finding(classes)
        keyed_as = facts_of(found.label).keyed_as
        is_keyed = keyed_as in classes and 2 * self._keyed_looks >= self.looks
        return found._replace(label=keyed_as) if keyed_as and is_keyed else found
