"""Telling cheaply that a frame holds nothing new, so that the detector can pass over it."""

from collections.abc import Callable, Sequence

import numpy as np

from paralimr import thresholds
from paralimr.detection.arrays import HOST, Array, Arrays
from paralimr.detection.periodograms import Periodograms, averaged
from paralimr.detection.spectrograms import FRAME, SIZES

PARTS, POOLED_BINS = 8, 16
DC_BINS = 3
"""On each side of the centre: the main lobe of the window."""


class ChangeTest:
    """Takes a stream's frames in order, and sets each against the last that was not passed over."""

    def __init__(self, zoom: int = 1, arrays: Arrays = HOST, strongest_only: bool = False) -> None:
        self._strongest_only = strongest_only
        self._arrays, self._periodograms = arrays, Periodograms(zoom * SIZES[1], arrays)
        self._scratch = arrays.empty((1, zoom * FRAME), arrays.xp.complex64)
        self._spectrum: np.ndarray | None = None
        """Of that frame, if nothing came or went within it."""
        self._peak_power = 0.0
        self._passed = self._changes = self._frames_to_ignore = 0

    def summaries(self, frames: Array) -> tuple[Array, Array]:
        """Of whole frames: the spectrum of each part, and the power of the loudest moment."""
        arrays, xp = self._arrays, self._arrays.xp
        if len(frames) != len(self._scratch):
            self._scratch = arrays.empty(frames.shape, xp.complex64)
        parts = averaged(self._periodograms(frames, self._scratch), PARTS, arrays)
        brief = frames.view(xp.float32).reshape(len(frames), -1, 2 * SIZES[2])
        return parts, xp.amax(xp.einsum("nij,nij->ni", brief, brief), axis=1)

    @np.errstate(all="ignore")  # a comparison with what overflowed is false, as it should be
    def is_unchanged(self, summary: Callable[[], Sequence[np.ndarray]] | None) -> bool:
        """Of the next frame, whose `summary` is made only if needed. A short one has none."""
        self._frames_to_ignore -= 1
        if summary is None or self._frames_to_ignore > 0:
            self._spectrum = None
            return False
        parts, peak = summary()
        spectrum, peak_power, old = np.einsum("pf->f", parts) / PARTS, float(peak), self._spectrum
        if old is not None and self._may_pass(spectrum, old):
            is_same = peak_power < thresholds.CHANGED_PEAK_RATIO * self._peak_power
            if (
                is_same
                and _is_within(spectrum / old, thresholds.CHANGED_BIN_RATIO)
                and _is_steady(parts / old)
            ):
                self._passed, self._changes = self._passed + 1, 0
                return True
        self._spectrum = spectrum if _is_steady(parts / spectrum) else None
        self._peak_power, self._passed, self._changes = peak_power, 0, self._changes + 1
        if self._changes > 2:  # in a band that keeps changing, even this test is wasted
            self._frames_to_ignore, self._changes = thresholds.UNTESTED_FRAMES, 0
        return False

    def _may_pass(self, spectrum: np.ndarray, old: np.ndarray) -> bool:
        """What is too faint for the test is left to the detector, every few frames."""
        if self._passed < thresholds.MAX_PASSED_FRAMES:
            return True
        if not self._strongest_only or self._passed >= thresholds.PASSED_BESIDE_SIGNAL:
            return False
        return abs(spectrum.sum() - old.sum()) < thresholds.RIVAL_POWER_SHARE * _signal_power(old)


def _signal_power(spectrum: np.ndarray) -> float:
    middle = len(spectrum) // 2
    is_signal = spectrum > thresholds.PLAIN_SIGNAL_RATIO * np.partition(spectrum, middle)[middle]
    is_signal[middle - DC_BINS : middle + DC_BINS + 1] = False
    return float(spectrum[is_signal].sum())


def _is_steady(ratios: np.ndarray) -> bool:
    """For each part of the frame and each bin, its power over what was expected."""
    low, high = thresholds.STEADY_BIN_RATIOS
    pooled = np.einsum("pgb->pg", ratios.reshape(PARTS, -1, POOLED_BINS)) / POOLED_BINS
    return bool(low < ratios.min() and ratios.max() < high) and _is_within(
        pooled, thresholds.CHANGED_POOL_RATIO
    )


def _is_within(ratios: np.ndarray, most: float) -> bool:
    return bool(1 / most < ratios.min() and ratios.max() < most)
