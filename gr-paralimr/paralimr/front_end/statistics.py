"""Tests on the samples themselves, for what a power spectrum cannot tell."""

import numpy as np
from scipy import fft

from paralimr.front_end.spectrum import power_of

RAYLEIGH_MEAN = np.pi**0.5 / 2


def kurtosis(samples: np.ndarray) -> float:
    """1 for a constant envelope, 2 for Gaussian noise, and more for bursts."""
    power = power_of(samples)
    return float(np.mean(np.square(power / (power.mean() + 1e-30))))


def distance_from_gaussian(samples: np.ndarray) -> float:
    """In units of kurtosis. The mean magnitude is there for OOK, whose kurtosis can be 2."""
    magnitude = np.abs(samples)
    flatness = magnitude.mean() / (np.sqrt(np.square(magnitude).mean()) + 1e-30)
    return max(abs(kurtosis(samples) - 2), 8 * abs(float(flatness) - RAYLEIGH_MEAN))


def coupling(one: np.ndarray, other: np.ndarray) -> float:
    """The cross term in the fourth moment of the sum, over what independence would give.

    It is 1 for two transmitters, 0 for FSK's tones, 0.5 for an FM carrier and its sidebands, and
    1.5 for an AM carrier and its sidebands.
    """
    first, second = power_of(one).astype(np.float64), power_of(other).astype(np.float64)
    mixed = 2 * (one.real * other.real + one.imag * other.imag).astype(np.float64)
    cross = np.mean(2 * first * second + mixed * (mixed + 2 * (first + second)))
    return float(cross / (4 * first.mean() * second.mean() + 1e-60))


def take_turns(one: np.ndarray, other: np.ndarray) -> bool:
    first, second = power_of(one), power_of(other)
    return bool(np.mean(first * second) < 0.7 * first.mean() * second.mean())


def is_in_step_with(samples: np.ndarray, carrier: complex) -> bool:
    """Whether `samples` are the sidebands of AM or FM on this carrier at zero frequency."""
    turned = samples * np.complex64(carrier.conjugate() / abs(carrier))
    if abs(np.mean(turned * turned).real) > 0.4 * power_of(samples).mean():
        return True
    # A spike always makes the envelope vary more. Deep FM's own carrier steadies it.
    return bool(power_of(turned + np.float32(abs(carrier))).var() < power_of(turned).var())


def has_cyclic_prefix(samples: np.ndarray, samples_per_cycle: float) -> bool:
    """Whether noise-like samples partly repeat after one fixed delay, as OFDM's do."""
    count, nearest = len(samples), int(12 * samples_per_cycle)
    lags = np.arange(nearest, count // 2)
    if len(lags) < 4 * nearest:
        return False
    spectrum = power_of(fft.fft(samples, fft.next_fast_len(count * 3 // 2)))
    products = np.abs(fft.rfft(spectrum))
    chance = np.median(products[lags] / np.sqrt(count - lags))
    ringing = products[0] * samples_per_cycle / (2 * lags)  # of any band with sharp edges
    strengths = (products[lags] - ringing) / np.sqrt(count - lags)
    best = int(strengths.argmax())
    # The median stands for chance, and rises with any tone. A share near 1 is a looped file.
    share = products[lags[best]] / products[0] * count / (count - lags[best])
    # Noise passes k times its median with odds of 2^-k² at each lag: here, 2^-14 at any.
    needed = (np.log2(len(lags) / samples_per_cycle) + 14) ** 0.5
    return bool(strengths[best] > needed * chance and share < 0.45)
