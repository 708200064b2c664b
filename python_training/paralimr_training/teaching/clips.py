"""The bursts of labelled recordings, cut out by the front end that will later meet them live."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from paralimr import ParalimrError
from paralimr.detection.detector import open_detector
from paralimr.dsp.band import Band
from paralimr.engines import Engine
from paralimr.recognition.follower import Follower, Piece
from paralimr.recognition.tuning import Look
from paralimr.recordings import Recording
from paralimr.search_band import search_limits
from paralimr.stream import Settings
from paralimr_training.teaching.likeness import Judge, Judgement, usual_judgement
from paralimr_training.teaching.sources import Source, Span

WINDOW = 1024
MAX_CLIP_SAMPLES = 32 * WINDOW
MAX_KEPT_SAMPLES = 1 << 23
"""Of tuned signal for a label in a recording. Beyond it, clips are thinned evenly over time."""
MAX_BACKGROUND_SAMPLES = 1 << 18
MIN_SIGNAL_SAMPLES = 6 * WINDOW
SHARES = (0.7, 0.1, 0.2)
"""Of each recording's signal, in order of time: training, validation and test."""
DEFAULT_SNR_DB = 20.0
JUDGED_CLIPS = 48
"""The model is asked what it makes of the first so many of a label in a recording."""


class Clip(NamedTuple):
    samples: np.ndarray
    """Centred and resampled, with what noise came with it."""
    rate: float
    """Samples here for each sample of the recording."""
    band: Band
    power: float
    snr_db: float
    judgement: Judgement | None = None


@dataclass
class Footage:
    """One label's signal, split by time into training, validation and test."""

    parts: tuple[list[Clip], ...] = field(default_factory=lambda: ([], [], []))
    backgrounds: list[np.ndarray] = field(default_factory=list)
    """Quiet stretches of the same recordings, as the receiver gave them."""

    @property
    def sample_count(self) -> int:
        return sum(len(clip.samples) for part in self.parts for clip in part)

    @property
    def judgement(self) -> Judgement | None:
        clips = (clip for part in self.parts for clip in part)
        return usual_judgement((clip.judgement, len(clip.samples)) for clip in clips)

    def require_enough(self, label: str) -> None:
        if self.sample_count < MIN_SIGNAL_SAMPLES or not all(self.parts):
            raise ParalimrError(
                f"too little signal for {label}: {self.sample_count / WINDOW:.1f} windows were "
                f"found and {MIN_SIGNAL_SAMPLES // WINDOW} (about 2,000 symbols) are needed; "
                "record for longer or closer"
            )


class _Collector:
    def __init__(self, judge: Judge | None, sample_rate: float) -> None:
        self._judge, self._sample_rate = judge, sample_rate
        self.clips: list[Clip] = []
        self.backgrounds: list[np.ndarray] = []
        self._kept = self._seen = 0
        self._stride = 1
        self._last_look: Look | None = None

    def add(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if (look := piece.look) and look is not self._last_look:
                self._last_look = look
                if piece.is_sure or look.has_cyclic_prefix or not look.is_noise_like:
                    self._add_look(look)
            elif piece.quiet is not None and len(piece.quiet) >= 2048 and piece.quiet.any():
                room = MAX_BACKGROUND_SAMPLES - sum(map(len, self.backgrounds))
                self.backgrounds += [piece.quiet[:room].copy()] if room > 0 else []

    def _add_look(self, look: Look) -> None:
        snr_db, judgement = DEFAULT_SNR_DB if look.snr_db is None else look.snr_db, None
        if self._judge and self._seen < JUDGED_CLIPS:
            judgement = self._judge(look, self._sample_rate)
        for first, end in look.tuned_bursts:
            for start in range(first, end, MAX_CLIP_SAMPLES):
                samples = look.tuned[start : min(end, start + MAX_CLIP_SAMPLES)].copy()
                self._keep(Clip(samples, look.rate, look.band, look.power, snr_db, judgement))

    def _keep(self, clip: Clip) -> None:
        self._seen += 1
        if (self._seen - 1) % self._stride == 0:
            self.clips.append(clip)
            self._kept += len(clip.samples)
        if self._kept > MAX_KEPT_SAMPLES:
            self.clips, self._stride = self.clips[::2], 2 * self._stride
            self._kept = sum(len(kept.samples) for kept in self.clips)


def gather(sources: Sequence[Source], judge: Judge | None = None) -> dict[str, Footage]:
    footage: dict[str, Footage] = {}
    detector = open_detector()
    for source in sources:
        for label, collector in _collect(source, detector, judge).items():
            own = footage.setdefault(label, Footage())
            own.backgrounds += collector.backgrounds
            for part, clips in zip(own.parts, _split(_typical(collector.clips)), strict=True):
                part += clips
    return footage


def _collect(source: Source, detector: Engine, judge: Judge | None) -> dict[str, _Collector]:
    """One pass over the recording, with a follower for each span that is open."""
    recording, waiting = source.recording, deque(source.spans)
    collectors = {span.label: _Collector(judge, recording.sample_rate) for span in source.spans}
    active: list[tuple[Span, Follower | None]] = []
    position, frequency = 0, None
    for capture, samples in recording.stretches():
        end = position + len(samples)
        if capture:
            frequency = capture.frequency
            for span, follower in active:
                collectors[span.label].add(follower.flush() if follower else [])
            active = [(span, _follower(detector, recording, span, frequency)) for span, _ in active]
        while waiting and waiting[0].start < end:
            active.append(
                (waiting[0], _follower(detector, recording, waiting.popleft(), frequency))
            )
        for span, follower in active:
            inside = samples[
                max(0, span.start - position) : max(0, int(min(span.stop, end)) - position)
            ]
            if follower:
                pieces = follower.push(inside) + (follower.flush() if span.stop <= end else [])
                collectors[span.label].add(pieces)
        active, position = [entry for entry in active if entry[0].stop > end], end
    for span, follower in active:
        collectors[span.label].add(follower.flush() if follower else [])
    return collectors


def _follower(
    detector: Engine, recording: Recording, span: Span, frequency: float | None
) -> Follower | None:
    """None while the receiver is tuned away from the span's band."""
    settings = Settings(recording.sample_rate, frequency)
    limits = search_limits(span.band, settings, recording.datatype.is_real)
    return limits and Follower(
        detector, WINDOW, limits=limits, sample_rate=recording.sample_rate, keeps_all=True
    )


def _typical(clips: list[Clip]) -> list[Clip]:
    """Without what else the receiver heard: spurs in the gaps, clicks, other stations."""
    if not clips:
        return []
    # Weighted by amplitude and length, the middle clip is of the signal that was meant.
    weights = np.array([clip.power**0.5 * len(clip.samples) / clip.rate for clip in clips])

    def middle(values: list[float]) -> float:
        order = np.argsort(values)
        return values[order[np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)]]

    width, power = middle([c.band.width for c in clips]), middle([c.power for c in clips])
    return [c for c in clips if 1 / 2.5 < c.band.width / width < 2.5 and c.power > power / 100]


def _split(clips: list[Clip]) -> tuple[list[Clip], ...]:
    total, position = sum(len(clip.samples) for clip in clips), 0
    edges = np.round(np.cumsum((0, *SHARES)) * total).astype(int)
    parts: tuple[list[Clip], ...] = ([], [], [])
    for clip in clips:
        for part, start, stop in zip(parts, edges, edges[1:], strict=False):
            samples = clip.samples[max(0, start - position) : max(0, stop - position)]
            if len(samples) >= min(len(clip.samples), WINDOW // 4):
                part.append(clip._replace(samples=samples))
        position += len(clip.samples)
    return parts
