"""A stretch of samples, from which any band can be cut at any rate with one inverse FFT."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr.dsp.band import EVERYTHING, Band
from paralimr.dsp.long_fft import Bins, inverse


class Baseband(NamedTuple):
    samples: np.ndarray
    centre: float
    rate: float
    """Samples here for each sample of the stream."""


class Spectrum:
    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def _bins(self) -> Bins:
        return Bins(self.samples)

    def peak_within(self, band: Band) -> float:
        total = len(self._bins)
        first = round(band.low * total)
        bins = self._bins.between(first, max(first + 1, round(band.high * total)))
        return (first + int(np.abs(bins).argmax())) / total

    def view(self, band: Band) -> Baseband:
        """Just `band`, at about its own width."""
        if band == EVERYTHING:
            return Baseband(self.samples, 0.0, 1.0)
        return self.cut(band.centre, band.width, [band])

    def cut(self, centre: float, rate: float, bands: list[Band], taper: float = 0) -> Baseband:
        """What lies in `bands`, each fading over `taper` at its edges, moved down by `centre`."""
        total = len(self._bins)
        size = fft.next_fast_len(max(8, round(rate * total)))
        middle = round(centre * total)
        bins = np.zeros(size, np.complex64)
        for band in bands:
            first = max(round(band.low * total) - middle, -(size // 2))
            end = min(round(band.high * total) - middle, size - size // 2, first + total)
            if end <= first:
                continue
            kept = self._bins.between(middle + first, middle + end)
            if edge := min(round(taper * total), len(kept) // 2):
                ramp = np.linspace(0, 1, edge + 2, dtype=np.float32)[1:-1]
                kept[:edge] *= ramp
                kept[-edge:] *= ramp[::-1]
            negative = min(max(-first, 0), len(kept))
            bins[size + first :][:negative] = kept[:negative]
            bins[max(first, 0) : max(end, 0)] = kept[negative:]
        samples = inverse(bins)
        return Baseband(samples[: -(-len(self) * size // total)], middle / total, size / total)


def power_of(samples: np.ndarray) -> np.ndarray:
    return samples.real**2 + samples.imag**2


def without_tails(powers: np.ndarray, share: float) -> tuple[float, float]:
    """The edges, in bins, beyond which `share` of the power lies on each side."""
    totals = np.concatenate([[0], powers.cumsum()])
    wanted = (share * totals[-1], (1 - share) * totals[-1])
    low, high = np.interp(wanted, totals, np.arange(len(totals))).tolist()
    return low, high


def vertex(before: float, at: float, after: float) -> float:
    """Where a parabola through three values peaks, within half a step of the middle one."""
    return min(max((after - before) / (2 * abs(2 * at - before - after) + 1e-30), -0.5), 0.5)


def tone(frequency: float, count: int) -> np.ndarray:
    """As the product of two short ones, which is many times faster than an exponential."""
    side = int(count**0.5) + 1
    slow, fast = (np.exp(2j * np.pi * frequency * step * np.arange(side)) for step in (side, 1))
    return np.outer(slow.astype(np.complex64), fast.astype(np.complex64)).ravel()[:count]
