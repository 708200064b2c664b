"""What the detector sees of one frame of samples: summaries of three spectrograms.

Each resolution becomes a few curves over frequency. Most are powers, in bels over the noise floor:
the frame's mean, its parts in order of time, the mean of the frames before it, and its mirror
image. The toolkit trains the detector on the output of this same code.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

FRAME = 1 << 15
"""Samples that are judged together."""
SIZES = (4096, 512, 64)
"""Points of each spectrogram. The detector places signals in bins of the first."""
PARTS = (4, 8, 8)
"""Into how many stretches of time each is averaged."""
CHANNELS = (9, 15, 18)
FEATURES = sum(size * channels for size, channels in zip(SIZES, CHANNELS, strict=True))
MEMORY_FRAMES = 7
FLOOR_QUANTILE = 0.3
"""Of the middle spectrum. It only has to be a steady reference: the detector finds the floor."""
LOWEST_BELS, HIGHEST_BELS = -4.0, 8.0


class Spectrograms(NamedTuple):
    """Of one frame, with the lowest frequency first."""

    powers: list[np.ndarray]
    """[time, frequency] for each size, scaled so that white noise is as high in all."""
    features: list[np.ndarray]
    """[channel, frequency] for each size."""
    scale: float
    """What turns `powers` into the stream's own."""


@cache
def _taper(size: int) -> np.ndarray:
    """Blackman's side lobes are 58 dB down. The alternating sign puts zero in the middle."""
    window = np.blackman(size + 1)[:-1] * (-1) ** np.arange(size)
    return np.repeat(window / np.sqrt(np.sum(window**2)), 2).astype(np.float32)


@cache
def _nearness_to_centre(size: int) -> np.ndarray:
    return np.exp(-np.abs(np.arange(size) - size // 2) / 3).astype(np.float32)


class Analyser:
    """Takes a stream's frames in order. With `zoom`, frames and sizes are that many times more."""

    def __init__(self, zoom: int = 1) -> None:
        self._sizes = [zoom * size for size in SIZES]
        # Fresh arrays of this size would cost page faults at every frame.
        self._frame, self._scratch = np.zeros((2, zoom * FRAME), np.complex64)
        self._memory = [np.zeros((MEMORY_FRAMES, size), np.float32) for size in self._sizes]
        self._memory_scales = np.zeros(MEMORY_FRAMES)
        self._count = 0

    def analyse(self, samples: np.ndarray) -> Spectrograms | None:
        """Of finite samples, which may be fewer than a frame. None if they are all the same."""
        parts = samples.view(np.float32)
        peak = max(float(parts.max()), -float(parts.min()))
        if peak < np.finfo(np.float32).tiny:
            return None
        scaled, self._frame[len(samples) :] = self._frame[: len(samples)], 0
        np.multiply(parts, np.float32(1 / peak), out=scaled.view(np.float32))
        dc = scaled.sum() / np.float32(len(scaled))
        scaled -= dc
        powers = [periodograms(self._frame, size, self._scratch) for size in self._sizes]
        stretches = [averaged(power, count) for power, count in zip(powers, PARTS, strict=True)]
        means = [averaged(stretch, 1)[0] for stretch in stretches]
        rank, highest = int(FLOOR_QUANTILE * len(means[1])), float(means[1].max())
        if highest < 1e-12:  # rounding alone leaves this much of a constant
            return None
        floor = max(float(np.partition(means[1], rank)[rank]), 10**-HIGHEST_BELS * highest)
        dc_bels = math.log10(1 + abs(dc) ** 2 * self._sizes[0] / floor)
        remembered = min(self._count, MEMORY_FRAMES)
        gains = (self._memory_scales[:remembered] / peak**2).clip(max=1e20).astype(np.float32)
        features = []
        for level, (power, mean) in enumerate(zip(powers, means, strict=True)):
            past = self._memory[level][:remembered] * gains[:, None] if remembered else mean[None]
            curves = np.empty((CHANNELS[level], len(mean)), np.float32)
            bels, others = curves[: PARTS[level] + 4], curves[PARTS[level] + 4 :]
            bels[0], bels[1:-3], bels[-3] = mean, stretches[level], averaged(past, 1)[0]
            (power if level else past).max(axis=0, out=bels[-2])
            bels[-1, 0], bels[-1, 1:] = mean[0], mean[:0:-1]
            bels.clip(floor * 10**LOWEST_BELS, floor * 10**HIGHEST_BELS, out=bels)
            np.log10(bels, out=bels)
            bels -= np.float32(math.log10(floor))
            others[0] = np.float32(1 + dc_bels) * _nearness_to_centre(len(mean))
            if level:
                others[1:3] = _unsteadiness(power, mean)
            if level == 2:
                others[3:].T[:] = (*_envelope(scaled), remembered / MEMORY_FRAMES)
            features.append(curves)
            self._memory[level][self._count % MEMORY_FRAMES] = mean
        self._memory_scales[self._count % MEMORY_FRAMES] = peak**2
        self._count += 1
        return Spectrograms(powers, features, peak**2)


def periodograms(frame: np.ndarray, size: int, scratch: np.ndarray) -> np.ndarray:
    rows = scratch.reshape(-1, size)
    np.multiply(
        frame.view(np.float32).reshape(-1, 2 * size), _taper(size), out=rows.view(np.float32)
    )
    squares = fft.fft(rows, overwrite_x=True).view(np.float32)
    np.square(squares, out=squares)
    return squares[:, 0::2] + squares[:, 1::2]


def averaged(power: np.ndarray, count: int) -> np.ndarray:
    """Into `count` stretches of time. Matrix products would wake BLAS's threads, and be slower."""
    return np.einsum("ptf->pf", power.reshape(count, -1, power.shape[1])) * np.float32(
        count / len(power)
    )


def _unsteadiness(power: np.ndarray, mean: np.ndarray) -> list[np.ndarray]:
    """How much each bin varies, which is 0 for noise, and how far in step with the whole band.

    FSK's tones take turns. Splatter and static crashes rise and fall with the whole.
    """
    inverse = 1 / (mean + np.float32(1e-15))
    second_moment = np.einsum("tf,tf->f", power, power) * inverse * inverse / len(power)
    whole = np.einsum("tf->t", power)
    whole -= whole.sum() / len(whole)
    whole /= math.sqrt(whole @ whole * len(whole)) + 1e-20
    in_step = (
        np.einsum("t,tf->f", whole, power) * inverse / np.sqrt(np.maximum(second_moment - 1, 0.01))
    )
    return [np.log2(np.maximum(second_moment, 0.5) / 2), 3 * in_step]


def _envelope(samples: np.ndarray) -> tuple[float, float]:
    """Its kurtosis and its crest, which a clipped or constant-envelope stream has low."""
    some = samples[::7]
    power = some.real**2 + some.imag**2
    mean = float(power.sum()) / len(power) + 1e-20
    kurtosis = float(power @ power) / len(power) / mean**2
    return min(max(3 * math.log2(kurtosis / 2 + 1e-3), -4), 8), min(max(-math.log10(mean), -1), 8)
