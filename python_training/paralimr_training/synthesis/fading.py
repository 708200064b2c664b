"""Multipath that is drawn anew for each window and stays still within it."""

import numpy as np
from scipy import fft

from paralimr_training.synthesis import pulses

MARGIN = 32
"""Samples at each end of a piece that delays may spoil."""


def pieces_of(sent: np.ndarray, window: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` stretches that do not overlap, each a window and two margins, at any timing."""
    length = window + 2 * MARGIN
    starts = np.arange(count) * (length + 8) + rng.integers(8, size=count)
    return sent[starts[:, None] + np.arange(length)]


def length_for(window: int, count: int) -> int:
    return count * (window + 2 * MARGIN + 8)


def through_paths(pieces: np.ndarray, delays: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """`delays`, in samples, and `gains` are [count, paths]."""
    turns = delays[..., None] * fft.fftfreq(pieces.shape[1])
    response = (gains[..., None].astype(np.complex64) * pulses.phasor(-2 * np.pi * turns)).sum(1)
    return fft.ifft(fft.fft(pieces) * response)


def received(pieces: np.ndarray, snr_db: float, rng: np.random.Generator) -> np.ndarray:
    """The windows, in white noise that is `snr_db` below their mean power."""
    windows = pieces[:, MARGIN:-MARGIN]
    noise_level = np.sqrt(np.mean(np.abs(windows) ** 2) / 10 ** (snr_db / 10))
    return (windows + noise_level * pulses.white_noise(rng, *windows.shape)).astype(np.complex64)
