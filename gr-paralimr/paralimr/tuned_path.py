"""Recognition with tuning on: front end, engine, then evidence. Frequencies are cycles a sample."""

from collections.abc import Iterator

import numpy as np

from paralimr.engines import Engine
from paralimr.evidence import Evidence
from paralimr.front_end.band import Band, wrapped
from paralimr.front_end.tuner import OCCUPANCY, Piece, Tuner
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
from paralimr.verdict import Verdict
from paralimr.windows import as_planes, softmax

RAW_MODEL_OCCUPANCY = 0.13
"""A model trained on raw windows is taken to expect RadioML's 8 samples a symbol."""
MAX_PUSH = 1 << 20
"""Bounds the windows in memory at once, however much a caller pushes."""


class TunedPath:
    def __init__(
        self,
        card: ModelCard,
        engine: Engine,
        changes_only: bool,
        start: int,
        limits: Band,
        sample_rate: float,
    ) -> None:
        self._card, self._engine, self._changes_only = card, engine, changes_only
        occupancy = OCCUPANCY if card.tuning else RAW_MODEL_OCCUPANCY
        self._tuner = Tuner(card.window, occupancy, limits, start)
        self._evidence = Evidence(card, sample_rate)
        self._last_label = ""

    @property
    def settled(self) -> int:
        return self._tuner.settled

    def push(self, samples: np.ndarray) -> list[Verdict]:
        parts = (samples[start : start + MAX_PUSH] for start in range(0, len(samples), MAX_PUSH))
        return [verdict for part in parts for verdict in self._decide(self._tuner.push(part))]

    def flush(self) -> list[Verdict]:
        return self._decide(self._tuner.flush())

    def resume_at(self, start: int) -> None:
        """After a flush."""
        self._tuner.resume_at(start)
        self._last_label = ""

    def _decide(self, pieces: list[Piece]) -> list[Verdict]:
        windows = [piece.windows for piece in pieces if piece.windows is not None]
        probabilities: Iterator[np.ndarray] = iter(())
        if windows:
            logits = np.nan_to_num(self._engine.logits(as_planes(np.concatenate(windows))))
            ends = np.cumsum([len(group) for group in windows])[:-1]
            probabilities = iter(np.split(softmax(logits / self._card.temperature), ends))
        verdicts = []
        for piece in pieces:
            is_new_signal = piece.sighting is not None and not piece.continues
            for verdict in self._verdicts(piece, probabilities):
                is_change = verdict.label != self._last_label
                if (
                    is_change
                    or not self._changes_only
                    or (is_new_signal and verdict.label != NOISE)
                ):
                    verdicts.append(verdict)
                self._last_label, is_new_signal = verdict.label, False
        return verdicts

    def _verdicts(self, piece: Piece, all_probabilities: Iterator[np.ndarray]) -> Iterator[Verdict]:
        length, evidence = piece.stop - piece.start, self._evidence
        if piece.sighting is None:
            label, confidence = (NOISE, 1.0) if piece.is_finite else (UNKNOWN, 0.0)
            yield Verdict(label, confidence, piece.start, length)
            return
        if piece.windows is None:
            yield _verdict(piece, *evidence.last)
            return
        probabilities = evidence.with_prefix_test(next(all_probabilities), piece.sighting)
        # A receiver's gain control can hide a burst's edges, which then show only window by window.
        changes = np.flatnonzero(np.diff(evidence.are_noise(probabilities))) + 1
        count = len(probabilities)
        for first, end in zip([0, *changes.tolist()], [*changes.tolist(), count], strict=True):
            part = piece._replace(
                start=piece.start + length * first // count,
                stop=piece.start + length * end // count,
                continues=piece.continues or first > 0,
            )
            yield _verdict(part, *evidence.weigh(part, probabilities[first:end]))


def _verdict(piece: Piece, label: str, confidence: float) -> Verdict:
    verdict = Verdict(label, confidence, piece.start, piece.stop - piece.start)
    if label == NOISE or piece.sighting is None:
        return verdict
    band = piece.sighting.band
    return verdict._replace(
        frequency_offset=float(wrapped(band.centre)),
        bandwidth=float(band.width),
        snr_db=piece.sighting.snr_db,
    )
