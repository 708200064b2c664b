"""What the detector sees of a frame of samples: summaries of three spectrograms.

Each resolution becomes a few curves over frequency. Most are powers, in bels over the noise floor:
the frame's mean, its parts in order of time, the mean of the frames before it, and its mirror
image. The toolkit trains the detector on the output of this same code.
"""

from typing import NamedTuple

import numpy as np

from paralimr.detection.arrays import HOST, Array, Arrays
from paralimr.detection.periodograms import Periodograms, averaged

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
TINY = float(np.finfo(np.float32).tiny)
ROUNDING = 1e-12
"""Of the peak's power. Rounding alone leaves this much of a constant."""


class Spectrograms(NamedTuple):
    """Of one frame, on the host, with the lowest frequency first."""

    powers: list[np.ndarray]
    """[time, frequency] for each size."""
    scale: float
    """What turns `powers` into the stream's own."""
    floor: float
    """Of one bin of `powers`. A filter's stop band puts it too low."""


class Analysis(NamedTuple):
    """Of several frames, which are the first axis of each array."""

    powers: list[Array]
    features: list[Array]
    """[frame, channel, frequency] for each size."""
    scales: Array
    """0 for a frame whose samples are all the same."""
    floors: Array

    def spectrograms(self, arrays: Arrays = HOST) -> list[Spectrograms | None]:
        scales, floors, *powers = arrays.fetched([self.scales, self.floors, *self.powers])
        return [
            Spectrograms(own, scale, floor) if scale else None
            for scale, floor, *own in zip(scales.tolist(), floors.tolist(), *powers, strict=True)
        ]


class Analyser:
    """Takes a stream's frames in order. With `zoom`, frames and sizes are that many times more."""

    def __init__(self, zoom: int = 1, arrays: Arrays = HOST) -> None:
        self._arrays, self._length, sizes = arrays, zoom * FRAME, [zoom * size for size in SIZES]
        self._periodograms = [Periodograms(size, arrays) for size in sizes]
        self._nearness_to_centre = [
            arrays.put(np.exp(-np.abs(np.arange(size) - size // 2) / 3).astype(np.float32))
            for size in sizes
        ]
        self._memory = [arrays.put(np.zeros((MEMORY_FRAMES, size), np.float32)) for size in sizes]
        self._memory_scales = arrays.put(np.zeros(MEMORY_FRAMES))
        self._make_room(1)

    def _make_room(self, count: int) -> None:
        arrays = self._arrays
        self._padded, self._scratch = arrays.empty((2, count, self._length), arrays.xp.complex64)
        self._earlier = arrays.put(np.arange(count)[:, None] + np.arange(MEMORY_FRAMES))
        """For each frame, where those before it are, once the memory is put before the batch."""

    @np.errstate(over="ignore")  # after a far louder frame; the curves are clipped anyway
    def analyse(self, frames: Array) -> Analysis:
        """Of finite samples, as [frame, sample]. They may be shorter than a frame."""
        arrays, xp, (count, length) = self._arrays, self._arrays.xp, frames.shape
        if count != len(self._padded):
            self._make_room(count)
        parts = frames.view(xp.float32)
        peaks = xp.maximum(xp.amax(parts, axis=1), -xp.amin(parts, axis=1))
        scaled, self._padded[:, length:] = self._padded[:, :length], 0
        xp.multiply(parts, 1 / arrays.at_least(peaks, TINY)[:, None], out=scaled.view(xp.float32))
        dc = scaled.sum(axis=1) / length
        scaled -= dc[:, None]
        powers = [each(self._padded, self._scratch) for each in self._periodograms]
        stretches = [averaged(*pair, arrays) for pair in zip(powers, PARTS, strict=True)]
        means = [averaged(stretch, 1, arrays)[:, 0] for stretch in stretches]
        highest = xp.amax(means[1], axis=1)
        floors = arrays.ranked(means[1], int(FLOOR_QUANTILE * means[1].shape[1]))
        floors = xp.maximum(floors, 10**-HIGHEST_BELS * arrays.at_least(highest, ROUNDING))
        scales = arrays.cast(peaks, xp.float64) ** 2 * ((peaks >= TINY) & (highest >= ROUNDING))
        gains, remembered = self._recalled(scales)
        dc_heights = 1 + xp.log10(1 + abs(dc) ** 2 * self._periodograms[0].size / floors)
        inverse_floors, features = 1 / floors[:, None, None], []
        for level, (power, mean) in enumerate(zip(powers, means, strict=True)):
            history = xp.concatenate([self._memory[level], mean])
            self._memory[level], past = history[-MEMORY_FRAMES:], history[self._earlier]
            past *= gains
            past[:, 0] += mean * (remembered == 0)  # with no past, the present stands in
            curves = arrays.empty((count, CHANNELS[level], mean.shape[1]), xp.float32)
            bels, others = curves[:, : PARTS[level] + 4], curves[:, PARTS[level] + 4 :]
            bels[:, 0], bels[:, 1:-3] = mean, stretches[level]
            bels[:, -3] = xp.einsum("ntf->nf", past) / arrays.at_least(remembered, 1)
            bels[:, -2] = xp.amax(power if level else past, axis=1)
            bels[:, -1, 0], bels[:, -1, 1:] = mean[:, 0], xp.flip(mean[:, 1:], (1,))
            bels *= inverse_floors
            arrays.at_least(bels, 10**LOWEST_BELS, out=bels)
            xp.log10(arrays.at_most(bels, 10**HIGHEST_BELS, out=bels), out=bels)
            others[:, 0] = dc_heights[:, None] * self._nearness_to_centre[level]
            if level:
                others[:, 1], others[:, 2] = _unsteadiness(power, mean, arrays)
            if level == 2:
                others[:, 3], others[:, 4] = _envelope(scaled, arrays)
                others[:, 5] = remembered / MEMORY_FRAMES
            features.append(curves)
        return Analysis(powers, features, scales, floors)

    def _recalled(self, scales: Array) -> tuple[Array, Array]:
        """What brings each frame's earlier ones to its scale, and how many of those there are."""
        arrays, xp = self._arrays, self._arrays.xp
        history = xp.concatenate([self._memory_scales, scales])
        self._memory_scales, earlier = history[-MEMORY_FRAMES:], history[self._earlier]
        gains = arrays.at_most(earlier / arrays.at_least(scales, TINY**2)[:, None], 1e20)
        counts = (earlier > 0).sum(axis=1)
        return arrays.cast(gains[..., None], xp.float32), arrays.cast(counts[:, None], xp.float32)


def _unsteadiness(power: Array, mean: Array, arrays: Arrays) -> tuple[Array, Array]:
    """How much each bin varies, which is 0 for noise, and how far in step with the whole band.

    FSK's tones take turns. Splatter and static crashes rise and fall with the whole.
    """
    xp, inverse, times = arrays.xp, 1 / (mean + 1e-15), power.shape[1]
    second_moment = xp.einsum("ntf,ntf->nf", power, power) * inverse * inverse / times
    whole = xp.einsum("ntf->nt", power)
    whole -= whole.sum(axis=1)[:, None] / times
    whole /= xp.sqrt((whole * whole).sum(axis=1) * times)[:, None] + 1e-20
    spread = xp.sqrt(arrays.at_least(second_moment - 1, 0.01))
    in_step = xp.einsum("nt,ntf->nf", whole, power) * inverse / spread
    return xp.log2(arrays.at_least(second_moment, 0.5) / 2), 3 * in_step


def _envelope(frames: Array, arrays: Arrays) -> tuple[Array, Array]:
    """Its kurtosis and its crest, which a clipped or constant-envelope stream has low."""
    xp, some = arrays.xp, frames[:, ::7]
    power = some.real**2 + some.imag**2
    mean = power.sum(axis=1)[:, None] / power.shape[1] + 1e-20
    kurtosis = xp.square(power / mean).sum(axis=1)[:, None] / power.shape[1]
    height = arrays.at_most(arrays.at_least(3 * xp.log2(kurtosis / 2 + 1e-3), -4), 8)
    return height, arrays.at_most(arrays.at_least(-xp.log10(mean), -1), 8)
