"""Cutting channels out of the stream, all from one overlap-save FFT.

A track keeps only its own bins of each block. When its samples are wanted, one small inverse FFT
for each block makes them, with continuous phase, at whatever centre and rate suit it by then.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.detection.arrays import HOST, Array, Arrays
from paralimr.dsp.band import Band
from paralimr.dsp.spectrum import tone

BLOCKS_PER_STEP = 4
TENTHS_KEPT = 8
"""Of each block. A tenth at each end overlaps its neighbours, and takes up the filter's tails."""


def overlap_of(step: int) -> int:
    """How many samples on each side of a step its blocks reach."""
    return step // BLOCKS_PER_STEP // TENTHS_KEPT


class Slice(NamedTuple):
    """Some bins of a step's blocks."""

    start: int
    """The step's first sample."""
    size: int
    """Of the whole transform."""
    first_bin: int
    bins: np.ndarray

    @property
    def stop(self) -> int:
        return self.start + len(self.bins) * self.size * TENTHS_KEPT // 10


class Channel(NamedTuple):
    """Samples that were cut out, and how they lie in the stream."""

    samples: np.ndarray
    start: int
    centre: float
    rate: float
    """Samples here for each sample of the stream."""
    flat: float
    """The share of that rate which the channel's filter leaves untouched."""

    def inside(self, band: Band) -> Band:
        """A band of the stream, in this channel's own frequencies."""
        return Band(*((edge - self.centre) / self.rate for edge in band))

    def dc(self) -> tuple[np.complex64, np.ndarray]:
        """The stream's mean, and the unit tone that it is here. It is 0 if that lies outside."""
        if abs(frequency := -self.centre / self.rate) >= 0.5 or not len(self.samples):
            return np.complex64(0), np.zeros(1, np.complex64)
        turn = tone(frequency, len(self.samples))
        return np.complex64((turn.conj() * self.samples).mean()), turn

    def between(self, start: int, stop: int) -> "Channel":
        first = max(0, int((start - self.start) * self.rate))
        end = max(first, int(np.ceil((stop - self.start) * self.rate)))
        return self._replace(
            samples=self.samples[first:end], start=self.start + round(first / self.rate)
        )


def transforms(padded: Array, step: int, arrays: Arrays = HOST) -> Array:
    """As [step, block, bin], from whole steps and the overlap on each side of them."""
    hop = step // BLOCKS_PER_STEP
    rows = arrays.windows(padded, size := 10 * hop // TENTHS_KEPT, hop)
    return arrays.fft(rows, may_overwrite=False).reshape(-1, BLOCKS_PER_STEP, size)


class Blocks:
    """The `transforms` of one step."""

    def __init__(self, bins: np.ndarray, start: int) -> None:
        self._bins, self._start, self._size = bins, start, bins.shape[1]

    def around(self, band: Band, width: float = 0) -> Slice:
        """With some to spare, since the track's band may yet grow, and at least `width`."""
        count = bins_for(max(width, (thresholds.CHANNEL_WIDTHS + 1) * band.width), self._size)
        if count == self._size:
            return Slice(self._start, self._size, 0, self._bins)
        first = round(band.centre * self._size) - count // 2
        bins = self._bins.take(np.arange(first, first + count), axis=1, mode="wrap")
        return Slice(self._start, self._size, first, bins)


def bins_for(width: float, size: int) -> int:
    """Enough to pass `width` flat: a fast size, whose tenths are whole samples."""
    wanted = max(width * size + 2 * thresholds.TAPER_BINS, thresholds.MIN_CHANNEL_BINS)
    return min(size, 10 * fft.next_fast_len(int(np.ceil(wanted / 10))))


@cache
def _filter(count: int, taper: int) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's distance from the centre, in the transform's order, and its gain."""
    offsets = fft.ifftshift(np.arange(count) - count // 2)
    from_edge = np.minimum((count / 2 - np.abs(offsets)) / taper, 1) if taper else np.ones(count)
    return offsets, np.square(np.sin(np.pi / 2 * from_edge)).astype(np.float32)


def channel_of(
    slices: Sequence[Slice], centre: float, width: float, is_real: bool = False
) -> Channel:
    """From the slices of consecutive steps. If the stream `is_real`, less its mirror image."""
    size = slices[0].size
    count, middle = bins_for(width, size), round(centre * size)
    taper = thresholds.TAPER_BINS * (count < size)
    offsets, gains = _filter(count, taper)
    if is_real:
        into_mirror = np.maximum(-(offsets + middle), offsets + middle - size // 2)
        gains = gains * np.cos(np.pi / 2 * (into_mirror / thresholds.TAPER_BINS).clip(0, 1)) ** 2
    bins = np.empty((len(slices), BLOCKS_PER_STEP, count), np.complex64)
    for rows, own in zip(bins, slices, strict=True):
        places = (offsets + (middle - own.first_bin)) % size
        own.bins.take(places, axis=1, out=rows, mode="clip")
        rows *= gains * (places < own.bins.shape[1])
    bins = bins.reshape(-1, count)
    # Each block's own mixer starts at zero phase. This turns it to where one mixer would be.
    origins = slices[0].start + size * (TENTHS_KEPT * np.arange(len(bins)) - 1) // 10
    turns = (origins % size) * middle % size / size
    bins *= (np.exp(-2j * np.pi * turns) * count / size).astype(np.complex64)[:, None]
    samples = fft.ifft(bins, overwrite_x=True)[:, count // 10 : count - count // 10].ravel()
    return Channel(samples, slices[0].start, middle / size, count / size, 1 - 2 * taper / count)
