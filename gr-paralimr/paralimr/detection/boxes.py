"""From the network's cells to detections: one box for each signal, and when it was on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from paralimr import thresholds
from paralimr.detection.grid import BINS, CELL_CENTRES, CELL_STRIDES, MIN_WIDTH_BINS
from paralimr.detection.spectrograms import Spectrograms
from paralimr.detection.turns import Span, Turn, ratio, turns, when_on
from paralimr.dsp.band import Band


class Detection(NamedTuple):
    band: Band
    bursts: list[Span]
    """The start and stop of each, as sample numbers in the stream."""
    probability: float
    power: float
    """The mean power in its band while it is on, noise included."""
    frame_start: int = 0
    is_repeat: bool = False
    """Whether it is the last frame's, as nothing in the spectrum has changed."""

    @property
    def start(self) -> int:
        return self.bursts[0][0]

    @property
    def stop(self) -> int:
        return self.bursts[-1][1]

    @property
    def on_samples(self) -> int:
        return sum(stop - start for start, stop in self.bursts)

    @property
    def is_sure(self) -> bool:
        return self.probability >= thresholds.SURE_PROBABILITY

    @property
    def energy(self) -> float:
        return self.power * self.on_samples


def boxes_in(cells: np.ndarray) -> np.ndarray:
    """A row for each likely cell: probability, centre and width in bins."""
    likely = np.flatnonzero(cells[:, 0] > special.logit(thresholds.HOLDING_PROBABILITY))
    logits, offsets, log_widths = cells[likely].astype(np.float64).T
    strides = CELL_STRIDES[likely]
    widths = (strides * np.exp(log_widths.clip(-3, 3))).clip(MIN_WIDTH_BINS, BINS)
    centres = CELL_CENTRES[likely] + offsets * strides
    return np.column_stack([special.expit(logits), centres, widths])


def detections_of(
    boxes: np.ndarray, seen: Spectrograms, start: int, count: int, before: list[Detection]
) -> list[Detection]:
    """The likeliest box of each signal. `count` samples from `start` on are real.

    A sure detection of the frame `before` stands for this one too if its power has not changed,
    so that one frame which puzzles the network does not cut a transmission in two.
    """
    bins = seen.powers[0].shape[1]
    going_on = [d for d in before if d.stop == start and d.is_sure]
    carried = [box_of(thresholds.ALL_BUT_SURE, each.band, bins) for each in going_on]
    boxes = np.concatenate([np.reshape(carried, (-1, 3)), boxes])
    is_same, is_taken = _same_signals(boxes), np.zeros(len(boxes), bool)
    found: list[Detection] = []
    for number in np.argsort(-boxes[:, 0], kind="stable").tolist():
        if is_taken[number]:
            continue
        probability, centre, width = boxes[number].tolist()
        band = Band.around(centre / bins - 0.5, width / bins)
        bursts, powers = when_on(seen, band, count)
        if number < len(going_on) and (
            bursts[0][0] or ratio(powers[0], going_on[number].power) > thresholds.CARRIED_RATIO
        ):
            continue
        if probability < thresholds.ALL_BUT_SURE:
            probability = _with_other_widths(probability, width, boxes[is_same[number] & ~is_taken])
        is_taken |= is_same[number]
        found += _detections(turns(seen, band, bursts, powers, probability), probability, start)
    found = [each for each in found if each.on_samples >= thresholds.IMPULSE_SAMPLES]
    return [
        each if each.is_sure else _with_rivals(each, found)
        for each in found
        if each.is_sure or not _is_skirt(each, found)
    ]


def box_of(probability: float, band: Band, bins: int = BINS) -> tuple[float, float, float]:
    return probability, (band.centre + 0.5) * bins, band.width * bins


def _same_signals(boxes: np.ndarray) -> np.ndarray:
    """For each pair of boxes."""
    _, centres, widths = boxes.T
    lows, highs = centres - widths / 2, centres + widths / 2
    shared = np.minimum.outer(highs, highs) - np.maximum.outer(lows, lows)
    narrower, wider = np.minimum.outer(widths, widths), np.maximum.outer(widths, widths)
    is_like = wider < thresholds.SAME_BOX_WIDTH_RATIO * narrower
    return is_like & (shared > thresholds.SAME_BOX_OVERLAP * narrower)


def _with_other_widths(probability: float, width: float, same: np.ndarray) -> float:
    """Unsure how wide a signal is, as it is of a short tone, the network parts its probability
    between a narrower box and a wider one. `same` are all the boxes that stand for this signal."""
    step = thresholds.OTHER_WIDTH_RATIO
    others = same[:, 2] * step < width, same[:, 2] > step * width
    total = probability + sum(same[is_other, 0].max(initial=0) for is_other in others)
    return min(float(total), thresholds.ALL_BUT_SURE)


def _detections(parts: list[Turn], probability: float, start: int) -> Iterator[Detection]:
    least = max(part.energy for part in parts) / thresholds.TURN_ENERGY_RATIO
    for part in parts:
        own = probability if part.energy >= least else thresholds.OPENING_PROBABILITY / 2
        bursts = [(start + first, start + end) for first, end in part.bursts]
        yield Detection(part.band, bursts, own, part.power, start)


def _with_rivals(detection: Detection, others: list[Detection]) -> Detection:
    """Sure of a signal but not of its width, the network parts its probability between boxes round
    one centre. The likeliest of them gets it all."""
    band = detection.band
    rivals = [
        other.probability
        for other in others
        if abs(other.band.centre - band.centre)
        < thresholds.SAME_CENTRE_SHARE * max(band.width, other.band.width)
        and ratio(other.energy, detection.energy) < thresholds.RIVAL_ENERGY_RATIO
        and other.start < detection.stop
        and detection.start < other.stop
    ]
    total = min(sum(rivals), thresholds.ALL_BUT_SURE)
    is_likeliest = max(rivals) <= detection.probability < total
    return detection._replace(probability=total) if is_likeliest else detection


def _is_skirt(wide: Detection, others: list[Detection]) -> bool:
    """Whether nearly all its energy is that of a likelier signal inside it. A carrier's sidebands
    may be as faint, and are no skirt."""
    return any(
        other.probability > wide.probability
        and wide.band.holds(other.band.centre)
        and thresholds.LINE_WIDTH < other.band.width < wide.band.width
        and other.energy > thresholds.SKIRT_ENERGY_SHARE * wide.energy
        for other in others
    )
