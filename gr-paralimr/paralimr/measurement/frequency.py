"""What the instantaneous frequency shows, in cycles a sample."""

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.dsp.spectrum import power_of

PHASES, NEIGHBOURS = 8, 2
"""Timings that are tried within a symbol, and symbols on each side that may leak into it."""


def frequency_of(samples: np.ndarray) -> np.ndarray:
    return np.angle(samples[1:] * samples[:-1].conj()) / np.float32(2 * np.pi)


def symbol_means(level: np.ndarray, rate: float) -> np.ndarray:
    """Over each symbol, at the timing that parts them best."""
    edges = (
        np.arange(max(2, int(len(level) * rate) - 1)) + np.arange(PHASES)[:, None] / PHASES
    ) / rate
    each_timing = np.diff(np.interp(edges, np.arange(len(level)), level.cumsum(dtype=np.float64)))
    return each_timing[each_timing.var(axis=1).argmax()] * rate


def tone_deviation(frequency: np.ndarray, rate: float, tones: int) -> float | None:
    """The outermost tone's distance from the centre.

    A Gaussian filter keeps a lone symbol from reaching its tone. So each symbol's mean frequency is
    fitted to its own tone and its neighbours', and the sum of their shares is what a run reaches.
    """
    count = len(means := symbol_means(frequency, rate))
    if count < thresholds.MIN_STEPS + 2 * NEIGHBOURS:
        return None
    low, high = np.sort(means)[[count // 20, -1 - count // 20]]
    if low == high:
        return None
    levels = np.round((means - low) / (high - low) * (tones - 1)).clip(0, tones - 1)
    nearby = np.lib.stride_tricks.sliding_window_view(levels / (tones - 1), 2 * NEIGHBOURS + 1)
    nearby = nearby - nearby.mean(axis=0)
    shares = np.linalg.lstsq(nearby.T @ nearby, nearby.T @ means[NEIGHBOURS:-NEIGHBOURS], 1e-3)[0]
    return float(shares.sum()) / 2 if shares.sum() > 0 else None


def peak_deviation(samples: np.ndarray, noise_density: float) -> float | None:
    """Of FM, once the tones that noise alone could make are filtered out."""
    edge = len(samples) // 50  # what lies beyond a burst's ends is noise, which swings far wider
    frequency = frequency_of(samples[edge : len(samples) - edge])
    bins = fft.rfft(frequency - frequency.mean())
    pool = max(thresholds.AUDIO_POOL_BINS, len(bins) // thresholds.AUDIO_POOLS)
    if len(bins) < 4 * pool:
        return None
    powers = np.convolve(power_of(bins), np.full(pool, 1 / pool), "same")
    tones = np.arange(len(bins)) / len(frequency)
    # A discriminator's noise rises with the square of the tone's frequency.
    noise = len(frequency) * noise_density / power_of(samples).mean() * tones**2 / 2
    top = np.argmax(np.cumsum(np.minimum(powers / (noise + 1e-30), 4) - thresholds.AUDIO_CONTRAST))
    swings = np.sort(np.abs(2 * fft.irfft(bins[: top + 1], 2 * len(frequency)))[4:-4])
    return float(swings[int(thresholds.PEAK_QUANTILE * len(swings))]) or None


def chirp_rate(samples: np.ndarray) -> float | None:
    """Over two delays d, a linear sweep of rate k turns by k·d² wherever it is."""
    delay = 2
    while 4 * delay < len(samples):
        tones = samples[delay:] * samples[:-delay].conj()
        turns = tones[delay:] * tones[:-delay].conj()
        mean = complex(turns.mean())
        if abs(mean) <= thresholds.CHIRP_COHERENCE * np.abs(turns).mean():
            return None
        if abs(turn := np.angle(mean) / (2 * np.pi)) > thresholds.CHIRP_TURN:
            return float(turn) / delay**2
        delay *= 2
    return None
