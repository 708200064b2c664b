"""The power spectrum of a baseband, and the humps that stand out of it."""

import math
from collections.abc import Callable
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.dsp.band import Band
from paralimr.dsp.spectrum import Baseband, power_of, without_tails

MIN_BINS, MAX_BINS = 16, 256
MIN_SEGMENTS = 8
LINE_BINS = 3
"""On each side of a bare carrier, as far as the taper spreads it."""
SMOOTHED_SPREAD = 0.85
"""The relative deviation of one periodogram's smoothed bin."""


class Hump(NamedTuple):
    first: int
    end: int
    power: float
    """Above the floor."""


@cache
def _taper(size: int) -> np.ndarray:
    """The alternating sign puts zero in the middle."""
    window = np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2
    window *= (-1) ** np.arange(size) / np.sqrt(size * np.sum(window**2))
    return window.astype(np.complex64)


class PowerSpectrum:
    """Welch's estimate, over the louder moments only so that a short burst is not diluted."""

    def __init__(self, baseband: Baseband, focus: Band) -> None:
        """Loudness is judged within `focus`."""
        samples = baseband.samples
        size = min(max(2 ** int(math.log2(len(samples) / MIN_SEGMENTS)), MIN_BINS), MAX_BINS)
        halves = samples[: len(samples) - len(samples) % (size // 2)].reshape(-1, size // 2)
        segments = np.concatenate([halves[:-1], halves[1:]], axis=1)
        segments *= _taper(size)
        periodograms = power_of(fft.fft(segments, overwrite_x=True))
        self.bin_width = baseband.rate / size
        self._lowest, self._size = baseband.centre - baseband.rate / 2, size
        judged = periodograms[:, slice(*self.bins_of(focus))]
        louder = _louder_rows(judged if judged.size else periodograms)
        first, last, count = louder[0], louder[-1], len(periodograms)
        self.loud_span = (
            (first + (first > 0)) / (count + 1),
            (last + 1 + (last == count - 1)) / (count + 1),
        )
        """From the first loud moment to the last, as shares of the stretch."""
        if len(louder) < count:
            periodograms = periodograms[louder]
        total = np.einsum("tf->f", periodograms).astype(np.float64)
        self.powers = total / len(periodograms) + 1e-30
        padded = np.concatenate([self.powers[:1], self.powers, self.powers[-1:]])
        self.smooth = (padded[:-2] + padded[2:]) / 4 + self.powers / 2
        self.spread = SMOOTHED_SPREAD / len(periodograms) ** 0.5
        """The relative deviation of one smoothed bin of noise."""
        self.significance = max(
            thresholds.HUMP_CONTRAST, (1 + thresholds.HUMP_DEVIATIONS / 3 * self.spread) ** 3
        )
        self.floor = float(np.sort(self.smooth)[int(thresholds.FLOOR_QUANTILE * size)]) * (
            1 + self.spread
        )

    def band(self, first: float, end: float) -> Band:
        low, high = (self._lowest + (edge - 0.5) * self.bin_width for edge in (first, end))
        return Band(low, high)

    def bins_of(self, band: Band) -> tuple[int, int]:
        """The first, and the one after the last."""
        low, high = (round((edge - self._lowest) / self.bin_width) for edge in band)
        return min(max(low, 0), self._size), min(max(high + 1, 0), self._size)

    def humps(self, floor: float, first: int = 0, end: int | None = None) -> list[Hump]:
        smooth = self.smooth[first:end]
        level = self.edge_level(floor)
        if smooth.max(initial=0) < floor * self.significance:
            return []
        humps, above = [], np.flatnonzero(smooth > level)
        # One low bin does not part a hump.
        for run in np.split(above, np.flatnonzero(np.diff(above) > 2) + 1) if len(above) else ():
            own = smooth[run[0] : run[-1] + 1]
            if own.max() >= floor * self.significance:
                humps.append(Hump(first + run[0], first + run[-1] + 1, float(np.sum(own - floor))))
        return humps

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
        by_chance = thresholds.SIDEBAND_DEVIATIONS * self.spread * floor * max(outside, 1) ** 0.5
        has_sidebands = sidebands > max(thresholds.LINE_SKIRT_SHARE * line_power, by_chance)
        is_sharp = (
            excess[max(0, peak - 1) : peak + 2].sum() > thresholds.SHARP_LINE_SHARE * line_power
        )
        carrier = self.band(peak - 1, peak + 2) if is_sharp and line_power > sidebands else None
        # Keying that is too slow to resolve here looks like a carrier too, but is not steady.
        if has_sidebands and carrier and is_steady(carrier):
            excess[line] *= sidebands / line_power  # else a carrier would hide its modulation
        first, end = without_tails(excess, thresholds.TAIL_SHARE)
        shift = 0 if carrier else _shift_to_main_lobe(excess, first, end)
        return self.band(first + shift, end + shift), bool(is_sharp and not has_sidebands), carrier

    def floor_beside(self, band: Band) -> float:
        """Inside a receiver's filter the floor is higher than the lowest bins say. 0 if a side is
        out of view."""
        width = max(band.width, LINE_BINS * self.bin_width)  # clear of a carrier's own bins
        sides = [
            self.smooth[slice(*self.bins_of(Band.around(band.centre + side * width, width / 2)))]
            for side in (-1, 1)
        ]
        return min(median(side.tolist()) if len(side) else 0.0 for side in sides)

    def filled_share(self, band: Band) -> float:
        """1 where the spectrum is flat across `band`, and little where it is a few tones."""
        own = self.powers[slice(*self.bins_of(band))]
        return float(own.mean() ** 2 / np.square(own).mean()) if len(own) else 1.0

    def edge_level(self, floor: float) -> float:
        contrast = max(
            thresholds.HUMP_EDGE_CONTRAST, 1 + thresholds.HUMP_EDGE_DEVIATIONS * self.spread
        )
        return max(floor * contrast, thresholds.DYNAMIC_RANGE * self.smooth.max())


def _shift_to_main_lobe(powers: np.ndarray, first: float, end: float) -> float:
    """The band of square pulses ends near a null, and chance puts each edge on either side."""
    inner, outer = (without_tails(powers, share) for share in thresholds.MAIN_LOBE_TAIL_SHARES)
    shift, width = (sum(outer) - first - end) / 2, end - first
    most_width, most_skew, most_shift = thresholds.MAIN_LOBE_SHARES
    is_lobe = outer[1] - outer[0] < most_width * width
    is_even = abs(sum(outer) - sum(inner)) / 2 < most_skew * width
    return shift if is_lobe and is_even and abs(shift) < most_shift * width else 0


def _louder_rows(periodograms: np.ndarray) -> np.ndarray:
    energies = np.einsum("tf->t", periodograms)
    quiet, loud = np.sort(energies)[[int(thresholds.FLOOR_QUANTILE * len(energies)), -1]]
    if loud <= quiet * (
        thresholds.HUMP_EDGE_CONTRAST + thresholds.LOUD_DEVIATIONS / periodograms.shape[1] ** 0.5
    ):
        return np.arange(len(energies))
    return np.flatnonzero(
        energies > min(np.sqrt(quiet) * np.sqrt(loud) + loud / thresholds.BURST_RANGE, loud / 2)
    )
