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
    """One detection takes the place of a signal's tones, and of the scraps between them."""
    for tones in _sets_of_tones(found, seen):
        band = Band(min(each.band.low for each in tones), max(each.band.high for each in tones))
        inside = [each for each in found if band.holds(each.band.centre)]
        if not any(_is_another_station(each, tones) for each in inside):
            box = np.array([box_of(thresholds.TONES_PROBABILITY, band)])
            whole = detections_of(box, seen, tones[0].frame_start, count, [])
            found = whole + [each for each in found if each not in inside]
    return found


def _is_another_station(detection: Detection, tones: list[Detection]) -> bool:
    is_loud = thresholds.LIKE_TONES_RATIO * detection.power > tones[0].power
    is_apart = not any(tone.band.overlaps(detection.band) for tone in tones)
    return is_loud and is_apart and detection.is_sure


def _sets_of_tones(found: list[Detection], seen: Spectrograms) -> Iterator[list[Detection]]:
    faint = [each for each in found if _is_wide_and_faint(each, seen)]
    if len(faint) < 2:
        return
    envelopes = np.array([seen.powers[-1][:, bins_of(d.band, _ROW)].sum(axis=1) for d in faint])
    changes = np.diff(envelopes).astype(np.float64)  # a burst's own edges hardly count in these
    changes /= np.linalg.norm(changes, axis=1, keepdims=True) + 1e-300
    starts, stops, widths, powers = np.array(
        [(d.start, d.stop, d.band.width, d.power) for d in faint]
    ).T
    rows = (np.minimum.outer(stops, stops) - np.maximum.outer(starts, starts)).clip(0) / _ROW
    take_turns = changes @ changes.T * rows**0.5 < -thresholds.TONE_DEVIATIONS
    for values in (widths, powers):
        is_near = np.less.outer(values, thresholds.LIKE_TONES_RATIO * values)
        take_turns &= is_near & is_near.T
    while take_turns.any():
        first = take_turns.sum(axis=0).argmax()
        own = [first, *np.flatnonzero(take_turns[first])]
        take_turns[own] = take_turns[:, own] = False
        if all(_is_keyed_fast(faint[n], envelopes[n]) for n in own):
            yield [faint[n] for n in own]


def _is_wide_and_faint(detection: Detection, seen: Spectrograms) -> bool:
    """The network itself sees narrower tones, which are keyed more slowly."""
    noise = seen.floor * seen.scale * detection.band.width
    return (
        detection.band.width * _ROW > 1 and detection.power < thresholds.MAX_TONE_CONTRAST * noise
    )


def _is_keyed_fast(tone: Detection, envelope: np.ndarray) -> bool:
    own = envelope[(tone.start - tone.frame_start) // _ROW : (tone.stop - tone.frame_start) // _ROW]
    own = own - own.mean(dtype=np.float64)
    return bool(own[1:] @ own[:-1] < thresholds.MAX_TONE_MEMORY * (own @ own))
