"""Pulse shapes, and the modulators that every preset shares. Times are in symbols."""

import numpy as np
from scipy import signal, special


def pulse_times(samples_per_symbol: int, span: int) -> np.ndarray:
    half = samples_per_symbol * span // 2
    return np.arange(-half, half + 1) / samples_per_symbol


def root_raised_cosine(times: np.ndarray, rolloff: float) -> np.ndarray:
    times = times + 1e-6  # steps off the formula's removable singularities
    top = np.sin(np.pi * times * (1 - rolloff))
    top += 4 * rolloff * times * np.cos(np.pi * times * (1 + rolloff))
    return top / (np.pi * times * (1 - (4 * rolloff * times) ** 2))


def raised_cosine(times: np.ndarray, rolloff: float) -> np.ndarray:
    times = times + 1e-6
    return np.sinc(times) * np.cos(np.pi * rolloff * times) / (1 - (2 * rolloff * times) ** 2)


def gaussian_pulse(times: np.ndarray, bandwidth_time: float) -> np.ndarray:
    """One symbol's rectangle after a Gaussian filter."""
    steepness = np.pi * bandwidth_time * np.sqrt(2 / np.log(2))
    return (special.erf(steepness * (times + 0.5)) - special.erf(steepness * (times - 0.5))) / 2


def shape(symbols: np.ndarray, pulse: np.ndarray, samples_per_symbol: int) -> np.ndarray:
    """A pulse for each symbol, with the filter's delay removed."""
    delay = max(0, (len(pulse) - samples_per_symbol) // 2)
    shaped = signal.upfirdn(pulse.astype(np.float32), np.pad(symbols, (0, 1)), samples_per_symbol)
    return shaped[delay : delay + len(symbols) * samples_per_symbol]


def phasor(phases: np.ndarray) -> np.ndarray:
    """exp(j·phases) in single precision, several times faster than `np.exp`."""
    turns = phases / (2 * np.pi)
    wrapped = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    result = np.empty(wrapped.shape, np.complex64)
    result.real, result.imag = np.cos(wrapped), np.sin(wrapped)
    return result


def frequency_modulate(radians_per_sample: np.ndarray) -> np.ndarray:
    return phasor(np.cumsum(radians_per_sample, dtype=np.float64))


def white_noise(rng: np.random.Generator, *dimensions: int) -> np.ndarray:
    """Complex Gaussian noise of unit power."""
    parts = rng.standard_normal((*dimensions, 2), dtype=np.float32) * np.float32(0.5**0.5)
    return parts.view(np.complex64)[..., 0]
