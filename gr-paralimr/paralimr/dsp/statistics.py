"""Tests on the samples themselves, for what a power spectrum cannot tell."""

import bisect
import itertools
from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.dsp.spectrum import power_of

RAYLEIGH_MEAN = np.pi**0.5 / 2
FLATNESS_WEIGHT = 8
"""Puts the mean magnitude on the scale of kurtosis: for a constant envelope both differ by 1."""


Value = TypeVar("Value", float, str)


def weighted_median(values: Iterable[tuple[Value, float]]) -> Value:
    ordered = sorted(values)
    totals = list(itertools.accumulate(weight for _, weight in ordered))
    return ordered[bisect.bisect_left(totals, totals[-1] / 2)][0]


def kurtosis(samples: np.ndarray) -> float:
    """1 for a constant envelope, 2 for Gaussian noise, and more for bursts."""
    power = power_of(samples)
    return float(np.mean(np.square(power / (power.mean() + 1e-30))))


def distance_from_gaussian(samples: np.ndarray) -> float:
    """In units of kurtosis. The mean magnitude is there for OOK, whose kurtosis can be 2."""
    magnitude = np.abs(samples)
    flatness = magnitude.mean() / (np.sqrt(np.square(magnitude).mean()) + 1e-30)
    return max(abs(kurtosis(samples) - 2), FLATNESS_WEIGHT * abs(float(flatness) - RAYLEIGH_MEAN))


def is_gaussian(samples: np.ndarray, cycles: float) -> bool:
    """As far as that many independent samples can tell."""
    chance = thresholds.GAUSSIAN_DEVIATIONS / cycles**0.5
    return distance_from_gaussian(samples) < thresholds.GAUSSIAN_DISTANCE + chance


def has_level_peaks(samples: np.ndarray) -> bool:
    """A transmitter's loud moments are all much alike. Those of noise are not, however it swells
    or is cut."""
    power = power_of(samples)
    loud = samples[power >= power.mean()]
    return len(loud) > 0 and kurtosis(loud) < thresholds.LEVEL_PEAKS_KURTOSIS


def is_in_step_with(samples: np.ndarray, carrier: complex) -> bool:
    """Whether `samples` are the sidebands of AM or FM on this carrier at zero frequency."""
    turned = samples * np.complex64(carrier.conjugate() / abs(carrier))
    if abs(np.mean(turned * turned).real) > thresholds.IN_STEP_SHARE * power_of(samples).mean():
        return True
    # A spike always makes the envelope vary more. Deep FM's own carrier steadies it.
    return bool(power_of(turned + np.float32(abs(carrier))).var() < power_of(turned).var())


def autocorrelation(samples: np.ndarray, line_ratio: float = np.inf) -> np.ndarray:
    """Its magnitude, up to half their length. Lines are first cut to this ratio over the mean."""
    powers = power_of(fft.fft(samples, fft.next_fast_len(len(samples) * 3 // 2)))
    return np.abs(fft.rfft(np.minimum(powers, line_ratio * (float(powers.mean()) + 1e-30))))


def is_periodic(samples: np.ndarray) -> bool:
    """Whether one waveform comes again and again, as no data does."""
    likeness = autocorrelation(samples)[: len(samples) // 3]
    shares = likeness / (likeness[0] + 1e-30) / (1 - np.arange(len(likeness)) / len(samples))
    after = shares[max(1, int(np.argmax(shares < thresholds.PERIODIC_SHARE / 2))) :]
    return bool(after.max(initial=0) > thresholds.PERIODIC_SHARE)


def has_cyclic_prefix(samples: np.ndarray, samples_per_cycle: float) -> bool:
    """Whether noise-like samples partly repeat after one fixed delay, as OFDM's do."""
    count, nearest = len(samples), int(thresholds.SHORTEST_SYMBOL_CYCLES * samples_per_cycle)
    lags = np.arange(nearest, count // 2)
    if len(lags) < 4 * nearest:
        return False
    products = autocorrelation(samples)
    chance = np.median(products[lags] / np.sqrt(count - lags))
    ringing = products[0] * samples_per_cycle / (2 * lags)  # of any band with sharp edges
    strengths = (products[lags] - ringing) / np.sqrt(count - lags)
    best = int(strengths.argmax())
    # The median stands for chance, and rises with any tone. A share near 1 is a looped file.
    share = products[lags[best]] / products[0] * count / (count - lags[best])
    # Noise passes k times its median with odds of 2^-k² at each lag: there are many lags.
    needed = (np.log2(len(lags) / samples_per_cycle) + thresholds.PREFIX_ODDS_BITS) ** 0.5
    # A prefix repeats after one delay alone. A narrow hump, such as 1/f noise, repeats after any.
    beside = products[lags[best] - nearest // 2 : lags[best] - nearest // 4].mean()
    is_sharp = products[lags[best]] > thresholds.PREFIX_SHARPNESS * beside
    return bool(
        is_sharp and strengths[best] > needed * chance and share < thresholds.MAX_PREFIX_SHARE
    )
