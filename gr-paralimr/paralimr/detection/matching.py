"""Which of a frame's detections continues which track."""

from collections.abc import Callable

import numpy as np

from paralimr import thresholds
from paralimr.detection.boxes import Detection
from paralimr.detection.track import Track


def matches(
    detections: list[Detection], tracks: list[Track], patience: Callable[[Track], float]
) -> tuple[dict[Track, Detection], list[Detection]]:
    """One to one, the most alike first. Also return the detections that are left over."""
    heard: dict[Track, Detection] = {}
    if not detections or not tracks:
        return heard, detections
    pairs, matched = _Pairs(detections, tracks), set()
    patiences = np.array([patience(track) for track in tracks])
    rows, columns = np.nonzero(pairs.goes_on() | pairs.ends_a_pause() | pairs.resumes(patiences))
    order = np.argsort(-(pairs.shared / pairs.wider)[rows, columns], kind="stable")
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in matched and tracks[column] not in heard:
            matched.add(row)
            heard[tracks[column]] = detections[row]
    return heard, [each for row, each in enumerate(detections) if row not in matched]


class _Pairs:
    """Tables with a row for each detection and a column for each track."""

    def __init__(self, detections: list[Detection], tracks: list[Track]) -> None:
        new = [
            (*d.band, d.start, d.power + 1e-300, d.probability, d.on_samples) for d in detections
        ]
        old = [
            (*t.band, t.stop, t.power + 1e-300, t.pause, t.power_range, t.cycles) for t in tracks
        ]
        columns = np.array(new).T[..., None]
        new_lows, new_highs, starts, new_powers, self._probabilities, self._lengths = columns
        lows, highs, stops, powers, self._pauses, self._power_ranges, self._cycles = np.array(old).T
        self.shared = np.minimum(new_highs, highs) - np.maximum(new_lows, lows)
        self.wider = np.maximum(new_highs - new_lows, highs - lows)
        self._narrower = np.minimum(new_highs - new_lows, highs - lows)
        self._distances = abs(new_highs + new_lows - highs - lows) / 2
        self._gaps = starts - stops
        self._power_ratios = np.maximum(new_powers, powers) / np.minimum(new_powers, powers)
        self._is_like = self.wider < thresholds.SAME_TRACK_WIDTH_RATIO * self._narrower
        self._is_likely = self._probabilities >= thresholds.OPENING_PROBABILITY

    def goes_on(self) -> np.ndarray:
        """With no silence between: in a like band, or as speech does on its carrier."""
        is_centred = self._distances < thresholds.SAME_CENTRE_SHARE * self.wider
        is_near = self._power_ratios < thresholds.JOINING_POWER_RATIO
        # What began at the last frame's very end was too short to show its width or its power.
        was_scrap = is_near & (self._cycles < thresholds.MIN_GAP_CYCLES) & (self._gaps <= 0)
        is_centred &= was_scrap | (self._power_ratios < thresholds.SAME_CENTRE_POWER_RATIO)
        is_centred &= self._is_like | self._is_likely
        is_sure = self._probabilities >= thresholds.SURE_PROBABILITY
        return (
            ((self._is_like & (is_near | is_sure)) | is_centred)
            & (self._gaps * self._narrower < thresholds.MIN_GAP_CYCLES)
            & (self.shared > thresholds.SAME_TRACK_OVERLAP * self._narrower)
        )

    def ends_a_pause(self) -> np.ndarray:
        """One that the track's modulation allows for."""
        return (
            (self._gaps < self._pauses)
            & (self._is_like & self._is_likely)
            & (self.shared > thresholds.RESUMING_OVERLAP * self._narrower)
            & (self._power_ratios < self._power_ranges)
        )

    def resumes(self, patiences: np.ndarray) -> np.ndarray:
        """Just as it was, after any silence that a track may have."""
        # The scrap of a burst at a frame's end is wide by its own shortness.
        is_scrap = self._is_like & (self._lengths * self._narrower < thresholds.MIN_GAP_CYCLES)
        needed = thresholds.RESUMING_OVERLAP * np.where(is_scrap, self._narrower, self.wider)
        return (
            (self.shared > needed)
            & (self._gaps <= patiences)
            & (self._power_ratios < thresholds.RESUMING_POWER_RATIO)
        )
