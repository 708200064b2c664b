"""Recognition with tuning on: follower, engine, then evidence. Frequencies are cycles a sample."""

from functools import partial

import numpy as np

from paralimr import thresholds
from paralimr.dsp.band import Band, wrapped
from paralimr.engines import Engine
from paralimr.kinds import as_kind
from paralimr.labels import ANALOGUE, NOISE, UNKNOWN
from paralimr.measurement.meter import Meter
from paralimr.measurement.units import Figures, at_rate
from paralimr.model_card import ModelCard
from paralimr.recognition.evidence import alternatives, probabilities_of
from paralimr.recognition.explaining import details_of
from paralimr.recognition.follower import Follower, Piece
from paralimr.recognition.running import RunningEvidence
from paralimr.recognition.second_opinion import SecondOpinion
from paralimr.recognition.tuning import Look, occupancy_for
from paralimr.verdict import Verdict

MAX_PUSH = 1 << 20
"""Bounds the windows in memory at once, however much a caller pushes."""


class TunedPath:
    def __init__(
        self,
        card: ModelCard,
        engine: Engine,
        detector: Engine,
        look_network: Engine,
        changes_only: bool,
        start: int,
        limits: Band,
        sample_rate: float,
        gives_details: bool,
    ) -> None:
        self._card, self._engine, self._changes_only = card, engine, changes_only
        self._follower = Follower(
            detector, card.window, occupancy_for(card), limits, sample_rate, start
        )
        self._evidence = RunningEvidence(card, sample_rate)
        self._new_opinion = partial(SecondOpinion, look_network, card)
        self._opinion = self._new_opinion()
        self._last_label = ""
        self._last_look: Look | None = None
        self._meter, self._gives_details = Meter(), gives_details
        self._figures: Figures = {}
        self._sample_rate = sample_rate

    @property
    def settled(self) -> int:
        return self._follower.settled

    def push(self, samples: np.ndarray) -> list[Verdict]:
        parts = (samples[start : start + MAX_PUSH] for start in range(0, len(samples), MAX_PUSH))
        return [verdict for part in parts for verdict in self._decide(self._follower.push(part))]

    def flush(self) -> list[Verdict]:
        return self._decide(self._follower.flush())

    def resume_at(self, start: int) -> None:
        """After a flush."""
        self._follower.resume_at(start)
        self._last_label = ""

    def _decide(self, pieces: list[Piece]) -> list[Verdict]:
        looks = list(dict.fromkeys(p.look for p in pieces if p.look not in (None, self._last_look)))
        fresh = dict(zip(looks, probabilities_of(looks, self._engine, self._card), strict=True))
        verdicts = []
        for piece in pieces:
            if piece.look in fresh:
                if self._is_another_signal(piece, piece.look):
                    self._meter, self._opinion = Meter(), self._new_opinion()
                own = self._opinion.weighed(piece.look, fresh.pop(piece.look), piece.is_sure)
                self._evidence.weigh(piece, own)
                self._measure(piece, piece.look)
            verdict = self._verdict(piece)
            is_new_burst = verdict.label != NOISE and piece.look and not piece.continues
            if verdict.label != self._last_label or is_new_burst or not self._changes_only:
                verdicts.append(verdict)
            self._last_label = verdict.label
        return verdicts

    def _is_another_signal(self, piece: Piece, look: Look) -> bool:
        """Another burst, or another band, may be another modulation or symbol rate."""
        if not ((before := self._last_look) and piece.continues and len(before.bursts) == 1):
            return True
        # The band of speech changes all the time.
        is_speech = self._card.facts_of(self._evidence.last[0]).family == ANALOGUE
        change = abs(look.band.width / before.band.width - 1)
        return change > thresholds.SAME_RATE_TOLERANCE and not is_speech

    def _measure(self, piece: Piece, look: Look) -> None:
        label, self._last_look = self._evidence.last[0], look
        facts = self._card.facts_of(label)
        if label != NOISE:
            self._meter.add(look, facts, bool(piece.of_track and piece.of_track["clipped"]))
        self._figures = {
            "bandwidth": float(look.band.width),
            **(self._meter.figures if label != NOISE else {}),
            **alternatives(self._card, label, self._evidence.belief),
        }
        if self._card.kinds:
            in_hertz = at_rate(self._figures, self._sample_rate)
            self._figures |= as_kind(self._card.kinds, label, in_hertz)
        if self._gives_details:
            self._figures["details"] = details_of(look, self._card.classes, self._evidence.belief)

    def _verdict(self, piece: Piece) -> Verdict:
        span = piece.start, piece.stop - piece.start
        if piece.look is None:
            return Verdict(NOISE, 1.0, *span) if piece.is_finite else Verdict(UNKNOWN, 0.0, *span)
        label, confidence = self._evidence.last
        if label == NOISE and (piece.may_be_floor or not piece.is_sure):
            return Verdict(label, confidence, *span)
        return Verdict(
            confidence=confidence,
            sample_start=piece.start,
            sample_count=piece.stop - piece.start,
            frequency_offset=float(wrapped(piece.look.band.centre)),
            snr_db=piece.look.snr_db,
            **{"label": UNKNOWN if label == NOISE else label, **self._figures},
            **(piece.of_track or {}),
        )
