"""What a transmitter sends, and the draws that all of them share."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import fft

Option = TypeVar("Option")


class Emission(NamedTuple):
    samples: np.ndarray
    bandwidth: float
    """Roughly, in cycles a sample. The SNR is set within it."""
    telling: np.ndarray | None = None
    """Evenly over the samples, how deeply they show the class: from 0 in a silence to 1."""


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def pick(rng: np.random.Generator, options: Sequence[Option], odds: Sequence[float]) -> Option:
    return options[int(np.searchsorted(np.cumsum(odds), rng.random() * sum(odds)))]


def wander(rng: np.random.Generator, length: int, turns: float) -> np.ndarray:
    """A smooth random curve of deviation about 1, which changes course about `turns` times."""
    knots = int(turns) + 3
    coarse = fft.irfft(fft.rfft(rng.standard_normal(knots)), 8 * knots) * 8
    return np.interp(np.linspace(0, 8 * turns, length), np.arange(8 * knots), coarse)


def low_passed(samples: np.ndarray, cutoff: float, order: float) -> np.ndarray:
    """Through a zero-phase filter with a Butterworth magnitude."""
    size = fft.next_fast_len(len(samples))
    response = (1 + (np.abs(fft.fftfreq(size)) / cutoff) ** (2 * order)) ** -0.5
    return fft.ifft(fft.fft(samples, size) * response.astype(np.float32))[: len(samples)]
