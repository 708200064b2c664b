"""What the detector sees of one frame of samples: summaries of three spectrograms.

Each resolution becomes a few curves over frequency. Most are powers, in bels over the noise floor:
the frame's mean, its parts in order of time, the mean of the frames before it, and its mirror
image. The toolkit trains the detector on the output of this same code.
"""

from collections import deque
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, signal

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
    window = signal.get_window("blackman", size) * (-1) ** np.arange(size)
    return np.repeat(window / np.sqrt(np.sum(window**2)), 2).astype(np.float32)


@cache
def _nearness_to_centre(size: int) -> np.ndarray:
    return np.exp(-np.abs(np.arange(size) - size // 2) / 3).astype(np.float32)


class Analyser:
    """Takes a stream's frames in order. With `zoom`, frames and sizes are that many times more."""

    def __init__(self, zoom: int = 1) -> None:
        self._sizes = [zoom * size for size in SIZES]
        self._length = zoom * FRAME
        self._memory: deque[list[np.ndarray]] = deque(maxlen=MEMORY_FRAMES)

    def analyse(self, samples: np.ndarray) -> Spectrograms | None:
        """Of finite samples, which may be fewer than a frame. None if they are all the same."""
        parts = samples.view(np.float32)
        peak = max(float(parts.max()), -float(parts.min()))
        if peak < np.finfo(np.float32).tiny:
            return None
        frame = np.zeros(self._length, np.complex64)
        scaled = np.multiply(samples, np.float32(1 / peak), out=frame[: len(samples)])
        mean = scaled.mean()
        scaled -= mean
        powers = [_periodograms(frame, size) for size in self._sizes]
        stretches = [_averaged(power, count) for power, count in zip(powers, PARTS, strict=True)]
        means = [stretch.mean(axis=0) for stretch in stretches]
        rank = int(FLOOR_QUANTILE * len(means[1]))
        # Rounding alone leaves this much of a constant.
        floor = max(float(np.partition(means[1], rank)[rank]), 1e-8 * float(means[1].max()))
        if means[1].max() < 1e-12:
            return None
        latest = [mean.astype(np.float64) * peak**2 for mean in means]
        earlier = [np.array(each) / peak**2 for each in zip(*self._memory or [latest], strict=True)]
        dc_bels = np.log10(1 + abs(mean) ** 2 * self._sizes[0] / floor)
        features = []
        for level, (power, mean) in enumerate(zip(powers, means, strict=True)):
            past = earlier[level]
            extreme = past.max(axis=0) if level == 0 else power.max(axis=0)
            mirror = np.roll(mean[::-1], 1)
            levels = [mean, *stretches[level], past.mean(axis=0), extreme, mirror]
            with np.errstate(over="ignore"):
                curves = np.array(levels, np.float32) * np.float32(1 / floor)
            bels = np.log10(curves.clip(10**LOWEST_BELS, 10**HIGHEST_BELS, out=curves), out=curves)
            others = [(1 + dc_bels) * _nearness_to_centre(len(mean))]
            if level:
                others += _unsteadiness(power, mean)
            if level == 2:
                facts = (*_envelope(scaled), len(self._memory) / MEMORY_FRAMES)
                others += [np.full(len(mean), fact) for fact in facts]
            features.append(np.concatenate([bels, others], dtype=np.float32))
        self._memory.append(latest)
        return Spectrograms(powers, features, peak**2)


def _periodograms(frame: np.ndarray, size: int) -> np.ndarray:
    tapered = (frame.view(np.float32).reshape(-1, 2 * size) * _taper(size)).view(np.complex64)
    magnitudes = np.abs(fft.fft(tapered, overwrite_x=True))
    return np.square(magnitudes, out=magnitudes)


def _averaged(power: np.ndarray, count: int) -> np.ndarray:
    rows = len(power) // count
    return np.full(rows, 1 / rows, np.float32) @ power.reshape(count, rows, -1)


def _unsteadiness(power: np.ndarray, mean: np.ndarray) -> list[np.ndarray]:
    """How much each bin varies, which is 0 for noise, and how far in step with the whole band.

    FSK's tones take turns. Splatter and static crashes rise and fall with the whole.
    """
    relative = power / (mean + np.float32(1e-20))
    second_moment = np.einsum("tf,tf->f", relative, relative) / len(power)
    whole = power @ np.ones(power.shape[1], np.float32)
    whole -= whole.mean()
    whole /= np.sqrt(whole @ whole * len(whole)) + np.float32(1e-20)
    in_step = whole @ relative / np.sqrt(np.maximum(second_moment - 1, 0.01))
    return [np.log2(np.maximum(second_moment, 0.5) / 2), 3 * in_step]


def _envelope(samples: np.ndarray) -> tuple[float, float]:
    """Its kurtosis and its crest, which a clipped or constant-envelope stream has low."""
    power = np.square(np.abs(samples[::7]))
    mean = float(power.mean()) + 1e-20
    kurtosis = float(power @ power) / len(power) / mean**2
    return np.clip(3 * np.log2(kurtosis / 2 + 1e-3), -4, 8), np.clip(-np.log10(mean), -1, 8)
