"""Fast FSK with a wide shift looks like two keyed carriers. But one is on when the other is off."""

from collections.abc import Iterator

import numpy as np

from paralimr import thresholds
from paralimr.detection.boxes import Detection, box_of, detections_of
from paralimr.detection.spectrograms import SIZES, Spectrograms
from paralimr.detection.turns import bins_of
from paralimr.dsp.band import Band

_ROW = SIZES[-1]


def with_tones_joined(found: list[Detection], seen: Spectrograms, count: int) -> list[Detection]:
    """One detection takes the place of a signal's tones, and of whatever lies between them."""
    for band in _bands_round_tones(found, seen):
        box = np.array([box_of(thresholds.TONES_PROBABILITY, band)])
        whole = detections_of(box, seen, found[0].frame_start, count, [])
        found = whole + [each for each in found if not band.low < each.band.centre < band.high]
    return found


def _bands_round_tones(found: list[Detection], seen: Spectrograms) -> Iterator[Band]:
    tones = [each for each in found if _may_be_a_tone(each)]
    if len(tones) < 2:
        return
    starts, stops, widths, powers = np.array(
        [(d.start, d.stop, d.band.width, d.power) for d in tones]
    ).T
    rows = (np.minimum.outer(stops, stops) - np.maximum.outer(starts, starts)).clip(0) / _ROW
    ratio = thresholds.LIKE_TONES_RATIO
    may_be = np.less.outer(widths, ratio * widths) & np.less.outer(powers, ratio * powers)
    may_be &= may_be.T & (rows > thresholds.TONE_DEVIATIONS**2)
    np.fill_diagonal(may_be, False)
    if not may_be.any():
        return
    deviations = _in_step(seen.powers[-1], [d.band for d in tones]) * rows**0.5
    take_turns = may_be & (deviations < -thresholds.TONE_DEVIATIONS)
    while take_turns.any():
        first = take_turns.sum(axis=0).argmax()
        own = [first, *np.flatnonzero(take_turns[first])]
        take_turns[own] = take_turns[:, own] = False
        yield Band(min(tones[n].band.low for n in own), max(tones[n].band.high for n in own))


def _may_be_a_tone(detection: Detection) -> bool:
    """The network itself sees narrower tones, which are keyed more slowly. Gaps mean a hopper."""
    is_steady = detection.on_samples > thresholds.KEYED_DUTY * (detection.stop - detection.start)
    return is_steady and detection.band.width * _ROW > 1


def _in_step(powers: np.ndarray, bands: list[Band]) -> np.ndarray:
    """The correlation of each pair's changes of power. A burst's own edges hardly count in it."""
    masks = np.zeros((len(bands), _ROW), np.float32)
    for mask, band in zip(masks, bands, strict=True):
        mask[bins_of(band, _ROW)] = 1
    changes = np.diff(masks @ powers.T).astype(np.float64)
    changes /= np.linalg.norm(changes, axis=1, keepdims=True) + 1e-300
    return changes @ changes.T
