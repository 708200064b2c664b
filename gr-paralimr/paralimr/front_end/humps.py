"""The power spectrum of a baseband, and the humps that stand out of it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from paralimr.front_end.band import Band
from paralimr.front_end.spectrum import Baseband, power_of

MIN_BINS, MAX_BINS = 16, 256
DYNAMIC_RANGE = 1e-5
"""Below this share of the peak lies only the window's leakage."""
VALLEY_DEPTH = 4.0
"""A dip by this factor from both sides, beyond what chance gives, parts two humps."""
TAIL_SHARE = 0.03
"""The share of the power left outside a measured band, on each side."""
LINE_BINS = 3


class Hump(NamedTuple):
    first: int
    end: int
    power: float
    """Above the floor."""
    contrast: float
    """Its peak over the floor."""


@cache
def _taper(size: int) -> np.ndarray:
    window = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    return (window / np.sqrt(size * np.sum(window**2))).astype(np.float32)


class PowerSpectrum:
    """Welch's estimate, over the louder moments only so that a short burst is not diluted."""

    def __init__(self, baseband: Baseband, focus: Band | None = None) -> None:
        """Loudness is judged within `focus`, if that is given."""
        samples = baseband.samples
        size = int(np.clip(2 ** int(np.log2(len(samples) / 8)), MIN_BINS, MAX_BINS))
        segments = sliding_window_view(samples, size)[:: size // 2] * _taper(size)
        periodograms = power_of(fft.fft(segments, overwrite_x=True))
        self.bin_width = baseband.rate / size
        self._lowest, self._size = baseband.centre - baseband.rate / 2, size
        judged = np.arange(*self.bins_of(focus)) - size // 2 if focus else ()
        louder = _louder_rows(periodograms[:, judged] if len(judged) else periodograms)
        first, last, count = louder[0], louder[-1], len(periodograms)
        self.loud_span = (
            (first + (first > 0)) / (count + 1),
            (last + 1 + (last == count - 1)) / (count + 1),
        )
        """From the first loud moment to the last, as shares of the stretch."""
        if len(louder) < count:
            periodograms = periodograms[louder]
        powers = fft.fftshift(periodograms.mean(axis=0)).astype(np.float64) + 1e-30
        if not focus and baseband.rate >= 1 and min(powers[0], powers[-1]) > 4 * np.median(powers):
            # A signal that crosses the edge of the band comes back in at the other edge.
            shift = int(np.convolve(powers, np.ones(size // 8), "valid").argmin()) + size // 16
            powers = np.roll(powers, -shift)
            self._lowest += shift * self.bin_width
        self.powers = powers
        self.smooth = np.convolve(np.pad(powers, 1, "edge"), (0.25, 0.5, 0.25), "valid")
        self.spread = 0.85 / len(periodograms) ** 0.5
        """The relative deviation of one smoothed bin of noise."""
        self.significance = max(1.5, (1 + 1.6 * self.spread) ** 3)
        self.floor = float(np.sort(self.smooth)[size * 15 // 100]) * (1 + self.spread)

    def band(self, first: float, end: float) -> Band:
        low, high = (self._lowest + (edge - 0.5) * self.bin_width for edge in (first, end))
        return Band(low, high)

    def bins_of(self, band: Band) -> tuple[int, int]:
        """The first, and the one after the last."""
        low, high = (round((edge - self._lowest) / self.bin_width) for edge in band)
        return min(max(low, 0), self._size), min(max(high + 1, 0), self._size)

    def humps(self, floor: float, first: int = 0, end: int | None = None) -> list[Hump]:
        smooth = self.smooth[first:end]
        level = self._edge_level(floor)
        if smooth.max(initial=0) < floor * self.significance:
            return []
        humps, depth = [], VALLEY_DEPTH * self.significance
        for start, stop in _parted_runs(smooth.tolist(), level, depth):
            peak = smooth[start:stop].max()
            if peak >= max(floor * self.significance, 3 * level - 2 * floor * self.significance):
                excess = float(np.sum(smooth[start:stop] - floor))
                humps.append(Hump(first + start, first + stop, excess, peak / floor))
        return humps

    def shoulder(self, hump: Hump) -> float | None:
        """The level of a flat part of `hump` that something else clearly rises above."""
        levels = np.sort(self.smooth[hump.first : hump.end])
        tolerance = 1.6 + 2 * self.spread
        ends = np.searchsorted(levels, levels * tolerance)
        middles = levels[(np.arange(len(levels)) + ends) // 2]
        counts = ends - np.arange(len(levels))
        counts[middles * max(2.5, self.significance) > levels[-1]] = 0
        counts[middles < 1.2 * self.floor] = 0
        best = int(counts.argmax())
        return float(middles[best]) if counts[best] >= max(6, 0.2 * len(levels)) else None

    def occupied(
        self, humps: list[Hump], floor: float, is_steady: Callable[[Band], bool]
    ) -> tuple[Band, bool, Band | None]:
        """The band with nearly all the power of `humps`, whether it is a bare line, and the
        place of its carrier if it has a strong one."""
        excess = np.zeros(len(self.powers))
        for hump in humps:
            bins = slice(hump.first, hump.end)
            excess[bins] = np.maximum(self.powers[bins] - floor, 1e-9 * floor)
        peak = int(excess.argmax())
        line = slice(max(0, peak - LINE_BINS), peak + LINE_BINS + 1)
        line_power = excess[line].sum()
        sidebands = excess.sum() - line_power
        outside = sum(hump.end - hump.first for hump in humps) - 2 * LINE_BINS - 1
        by_chance = 6 * self.spread * floor * max(outside, 1) ** 0.5
        has_sidebands = sidebands > max(5e-4 * line_power, by_chance)
        is_sharp = excess[max(0, peak - 1) : peak + 2].sum() > 0.9 * line_power
        carrier = self.band(peak - 1, peak + 2) if is_sharp and line_power > sidebands else None
        # Keying that is too slow to resolve here looks like a carrier too, but is not steady.
        if has_sidebands and carrier and is_steady(carrier):
            excess[line] *= sidebands / line_power  # else a carrier would hide its modulation
        shares = np.concatenate([[0], np.cumsum(excess)]) / excess.sum()
        first, end = np.interp([TAIL_SHARE, 1 - TAIL_SHARE], shares, np.arange(len(shares)))
        return self.band(first, end), bool(is_sharp and not has_sidebands), carrier

    def _edge_level(self, floor: float) -> float:
        return max(floor * max(1.3, 1 + 1.5 * self.spread), DYNAMIC_RANGE * self.smooth.max())


def _louder_rows(periodograms: np.ndarray) -> np.ndarray:
    energies = periodograms.sum(axis=1)
    quiet, loud = np.sort(energies)[[len(energies) // 5, -1]]
    if loud <= quiet * (1.3 + 16 / periodograms.shape[1] ** 0.5):
        return np.arange(len(energies))
    return np.flatnonzero(energies > min(np.sqrt(quiet) * np.sqrt(loud) + loud / 1000, loud / 2))


def _parted_runs(values: list[float], level: float, depth: float) -> list[tuple[int, int]]:
    """Runs above `level`, joined across one low bin and parted at deep valleys."""
    runs: list[tuple[int, int]] = []
    start, last = -1, -1
    peak = valley = 0.0
    valley_at = 0
    for index, value in enumerate(values):
        if value > level:
            if start < 0 or index - last > 2:
                if start >= 0:
                    runs.append((start, last + 1))
                start, peak, valley = index, value, value
            elif min(value, peak) > depth * valley:
                runs.append((start, valley_at))
                start, peak, valley = valley_at, value, value
            last = index
        if value > peak:
            peak = valley = value
        elif value < valley:
            valley, valley_at = value, index
    return [*runs, (start, last + 1)] if start >= 0 else runs
