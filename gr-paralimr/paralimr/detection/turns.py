"""When a box's signal was on in its frame, and whether it was several that took turns."""

import itertools
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.detection.spectrograms import Spectrograms
from paralimr.dsp.band import Band
from paralimr.dsp.bursts import bursts_in, faint_burst_in, without_blips
from paralimr.dsp.spectrum import without_tails

Span = tuple[int, int]


class Turn(NamedTuple):
    band: Band
    bursts: list[Span]
    power: float
    energy: float


def ratio(power: float, other: float) -> float:
    return max(power, other) / max(min(power, other), 1e-300)


def bins_of(band: Band, size: int) -> slice:
    low = min(max(0, round((band.low + 0.5) * size)), size - 1)
    return slice(low, max(low + 1, round((band.high + 0.5) * size) + 1))


def when_on(seen: Spectrograms, band: Band, count: int) -> tuple[list[Span], list[float]]:
    """A signal's bursts among the frame's first `count` samples, and the power of each."""
    powers = next((p for p in seen.powers[::-1] if band.width * p.shape[1] >= 3), seen.powers[0])
    rows, size = powers.shape
    count = min(count, rows * size)
    own = powers[: max(1, round(count / size)), bins_of(band, size)]
    envelope = np.einsum("tf->t", own)
    eighths = envelope.reshape(8, -1).sum(axis=1).tolist() if len(envelope) == rows else [0, 1]
    bursts = [(0, len(envelope))]
    if max(eighths) > thresholds.STEADY_RATIO * min(eighths):
        floor = seen.floor * own.shape[1] * rows / len(envelope)
        bursts = _bursts_of(envelope / np.float32(floor), band.width * size)
    in_samples = [(a * size, count if b == len(envelope) else b * size) for a, b in bursts]
    totals = envelope.cumsum(dtype=np.float64)
    means = [float(totals[b - 1] - totals[a] + envelope[a]) / (b - a) for a, b in bursts]
    return in_samples, [mean * seen.scale / size for mean in means]


def _bursts_of(envelope: np.ndarray, cycles_per_row: float) -> list[Span]:
    """`envelope` is over the noise floor."""
    # A line's edges show in two rows, however few cycles those hold.
    rows_per_cycle = min(1 / cycles_per_row, 1 / 8)
    bursts = bursts_in(envelope, rows_per_cycle, 0)
    if len(bursts) > 1 and envelope.max() < thresholds.FAINT_PEAK:
        # Tapered rows vary more than samples do, so beside a faint burst noise passes for others.
        gaps = [envelope[end:start] for (_, end), (start, _) in itertools.pairwise(bursts)]
        between = np.concatenate(gaps)
        noise = float(between.sum()) / max(1, len(between))
        bursts = bursts_in(envelope, rows_per_cycle, noise)
        bursts = without_blips(bursts, envelope, cycles_per_row, noise)
    is_whole = bursts == [(0, len(envelope))]
    return [faint_burst_in(envelope, cycles_per_row)] if is_whole else bursts


def turns(
    seen: Spectrograms, band: Band, bursts: list[Span], powers: list[float], probability: float
) -> list[Turn]:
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
            if ratio(powers[n], powers[n - 1]) > thresholds.TURN_POWER_RATIO
            or not bands[n].resembles(bands[n - 1], thresholds.TURN_BAND_TOLERANCE)
        ]
    return [
        Turn(
            bands[first + int(np.argmax(lengths[first:end]))] if len(cuts) > 2 else band,
            bursts[first:end],
            sum(energies[first:end]) / sum(lengths[first:end]),
            sum(energies[first:end]),
        )
        for first, end in itertools.pairwise(cuts)
    ]


def _band_during(seen: Spectrograms, band: Band, start: int, stop: int) -> Band:
    """The part of `band` that a burst fills."""
    powers = next((p for p in seen.powers if stop - start >= 3 * p.shape[1]), seen.powers[-1])
    size, bins = powers.shape[1], bins_of(band, powers.shape[1])
    spectrum = powers[
        round(start / size) : max(round(stop / size), round(start / size) + 1), bins
    ].sum(axis=0)
    low, high = without_tails(spectrum - spectrum.min() + 1e-20, thresholds.TURN_TAIL_SHARE)
    return Band((bins.start + low - 1.5) / size - 0.5, (bins.start + high + 0.5) / size - 0.5)
