"""One signal out of a wider stream: centred, filtered and resampled, with no delay."""

import numpy as np
import soxr
from scipy import signal

STEP = 1 << 12
"""The length of the table that the mixer repeats."""
MAX_TAPS = 4095


class Channel:
    """Frequencies are in hertz. Without `bandwidth`, it passes 90% of the output rate."""

    def __init__(
        self, offset: float, sample_rate: float, output_rate: float, bandwidth: float = 0
    ) -> None:
        self.offset, self._turn = offset, -offset / sample_rate
        self._table = np.exp(2j * np.pi * self._turn * np.arange(STEP)).astype(np.complex64)
        self._phase = 0.0
        self._resampler = soxr.ResampleStream(sample_rate, output_rate, 2)
        self._taps = np.ones(1, np.float32)
        if 0 < bandwidth < 0.9 * output_rate:
            count = min(MAX_TAPS, int(20 * output_rate / bandwidth) | 1)
            self._taps = signal.firwin(count, 0.55 * bandwidth, fs=output_rate).astype(np.float32)
        self._history = np.zeros(len(self._taps) // 2, np.complex64)

    def push(self, samples: np.ndarray, last: bool = False) -> np.ndarray:
        """After the `last` push, the output has the length that the two rates imply."""
        starts = self._phase + self._turn * np.arange(0, len(samples), STEP)
        mixer = np.outer(np.exp(2j * np.pi * starts).astype(np.complex64), self._table).ravel()
        self._phase = (self._phase + self._turn * len(samples)) % 1
        mixed = np.nan_to_num(samples * mixer[: len(samples)], posinf=0, neginf=0)
        pairs = self._resampler.resample_chunk(mixed.view(np.float32).reshape(-1, 2), last)
        tail = np.zeros(len(self._taps) // 2 * last, np.complex64)
        held = np.concatenate([self._history, pairs.ravel().view(np.complex64), tail])
        count = max(0, len(held) - len(self._taps) + 1)
        self._history = held[count:]
        return signal.convolve(held, self._taps, "valid") if count else held[:0]
