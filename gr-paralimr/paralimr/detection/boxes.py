"""From the network's cells to detections: one box for each signal, and when it was on."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy import special

from paralimr import thresholds
from paralimr.detection.grid import BINS, CELL_CENTRES, CELL_STRIDES, MIN_WIDTH_BINS
from paralimr.detection.spectrograms import Spectrograms
from paralimr.dsp.band import Band
from paralimr.dsp.bursts import bursts_in

Span = tuple[int, int]


class Detection(NamedTuple):
    band: Band
    bursts: list[Span]
    """The start and stop of each, as sample numbers in the stream."""
    probability: float
    power: float
    """The mean power in its band while it is on, noise included."""
    frame_start: int = 0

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
    carried = [
        (thresholds.ALL_BUT_SURE, (d.band.centre + 0.5) * bins, d.band.width * bins)
        for d in going_on
    ]
    boxes = np.concatenate([np.reshape(carried, (-1, 3)), boxes])
    _, centres, widths = boxes.T
    lows, highs = centres - widths / 2, centres + widths / 2
    shared = np.minimum.outer(highs, highs) - np.maximum.outer(lows, lows)
    narrower = np.minimum.outer(widths, widths)
    is_same = shared > thresholds.SAME_BOX_OVERLAP * narrower
    is_same &= np.maximum.outer(widths, widths) < thresholds.SAME_BOX_WIDTH_RATIO * narrower
    is_taken, detections = np.zeros(len(boxes), bool), []
    for number in np.argsort(-boxes[:, 0], kind="stable").tolist():
        if is_taken[number]:
            continue
        probability, centre, width = boxes[number].tolist()
        band = Band.around(centre / bins - 0.5, width / bins)
        bursts, powers = _when_on(seen, band, count)
        if number < len(going_on) and (
            bursts[0][0] or _ratio(powers[0], going_on[number].power) > thresholds.CARRIED_RATIO
        ):
            continue
        is_taken |= is_same[number]
        parts = [
            Detection(own, [(start + a, start + b) for a, b in spans], probability, power, start)
            for own, spans, power in _parted(seen, band, bursts, powers, probability)
        ]
        least = (
            max(part.energy for part in parts) / thresholds.TURN_ENERGY_RATIO if parts[1:] else 0
        )
        doubtful = thresholds.OPENING_PROBABILITY / 2
        detections += [
            p._replace(probability=doubtful) if least and p.energy < least else p for p in parts
        ]
    long = [each for each in detections if each.on_samples >= thresholds.IMPULSE_SAMPLES]
    return [
        each._replace(probability=thresholds.ALL_BUT_SURE)
        if not each.is_sure and _is_too_loud_to_doubt(each, long, seen)
        else each
        for each in long
        if each.is_sure or not _is_skirt(each, long)
    ]


def _is_too_loud_to_doubt(
    detection: Detection, others: list[Detection], seen: Spectrograms
) -> bool:
    band = detection.band
    if detection.energy < thresholds.LOUD_SHARES[band.width < thresholds.LINE_WIDTH] * seen.energy:
        return False
    return band.is_beside_centre and not any(
        other.probability > detection.probability and other.band.overlaps(band) for other in others
    )


def _is_skirt(wide: Detection, others: list[Detection]) -> bool:
    """Whether nearly all its energy is that of a likelier signal inside it. A carrier's sidebands
    may be as faint, and are no skirt."""
    return any(
        other.probability > wide.probability
        and wide.band.low < other.band.centre < wide.band.high
        and thresholds.LINE_WIDTH < other.band.width < wide.band.width
        and other.energy > thresholds.SKIRT_ENERGY_SHARE * wide.energy
        for other in others
    )


def _ratio(power: float, other: float) -> float:
    return max(power, other) / max(min(power, other), 1e-300)


def _bins_of(band: Band, size: int) -> slice:
    low = min(max(0, round((band.low + 0.5) * size)), size - 1)
    return slice(low, max(low + 1, round((band.high + 0.5) * size) + 1))


def _when_on(seen: Spectrograms, band: Band, count: int) -> tuple[list[Span], list[float]]:
    """A signal's bursts among the frame's first `count` samples, and the power of each."""
    powers = next((p for p in seen.powers[::-1] if band.width * p.shape[1] >= 3), seen.powers[0])
    rows, size = powers.shape
    count = min(count, rows * size)
    envelope = np.einsum("tf->t", powers[: max(1, round(count / size)), _bins_of(band, size)])
    eighths = envelope.reshape(8, -1).sum(axis=1).tolist() if len(envelope) == rows else [0, 1]
    bursts = [(0, len(envelope))]
    if max(eighths) > thresholds.STEADY_RATIO * min(eighths):
        # A line's edges show in two rows, however few cycles those hold.
        bursts = bursts_in(envelope, min(1 / (band.width * size), 1 / 8), 0)
    in_samples = [(a * size, count if b == len(envelope) else b * size) for a, b in bursts]
    totals = envelope.cumsum(dtype=np.float64)
    means = [float(totals[b - 1] - totals[a] + envelope[a]) / (b - a) for a, b in bursts]
    return in_samples, [mean * seen.scale / size for mean in means]


def _parted(
    seen: Spectrograms, band: Band, bursts: list[Span], powers: list[float], probability: float
) -> list[tuple[Band, list[Span], float]]:
    """The network answers for a whole frame, so one box may hold transmitters that took turns."""
    lengths = [end - first for first, end in bursts]
    energies = [power * length for power, length in zip(powers, lengths, strict=True)]
    cuts, bands = [0, len(bursts)], [band] * len(bursts)
    is_long = max(lengths) * band.width >= thresholds.MIN_BURST_CYCLES
    is_sure = probability >= thresholds.SURE_PROBABILITY
    if is_long and is_sure and 1 < len(bursts) <= thresholds.MAX_TURNS:
        bands = [_band_during(seen, band, *burst) for burst in bursts]
        cuts[1:1] = [
            n
            for n in range(1, len(bursts))
            if _ratio(powers[n], powers[n - 1]) > thresholds.TURN_POWER_RATIO
            or not bands[n].resembles(bands[n - 1], thresholds.TURN_BAND_TOLERANCE)
        ]
    return [
        (
            bands[first + int(np.argmax(lengths[first:end]))] if len(cuts) > 2 else band,
            bursts[first:end],
            sum(energies[first:end]) / sum(lengths[first:end]),
        )
        for first, end in itertools.pairwise(cuts)
    ]


def _band_during(seen: Spectrograms, band: Band, start: int, stop: int) -> Band:
    """The part of `band` that a burst fills."""
    powers = next((p for p in seen.powers if stop - start >= 3 * p.shape[1]), seen.powers[-1])
    size, bins = powers.shape[1], _bins_of(band, powers.shape[1])
    spectrum = powers[
        round(start / size) : max(round(stop / size), round(start / size) + 1), bins
    ].sum(axis=0)
    shares = (spectrum - spectrum.min()).cumsum()
    tails = np.array([thresholds.TURN_TAIL_SHARE, 1 - thresholds.TURN_TAIL_SHARE]) * shares[-1]
    low, high = (bins.start + shares.searchsorted(tails)).tolist()
    return Band((low - 1) / size - 0.5, (high + 1) / size - 0.5)
