"""Spectrograms of several frames at once, on the host or on a GPU."""

import numpy as np

from paralimr.detection.arrays import Array, Arrays


class Periodograms:
    """Of one size, without overlap. White noise is as high in those of any size."""

    def __init__(self, size: int, arrays: Arrays) -> None:
        self.size, self._arrays = size, arrays
        # Blackman's side lobes are 58 dB down. The alternating sign puts zero in the middle.
        window = np.blackman(size + 1)[:-1] * (-1) ** np.arange(size)
        taper = np.repeat(window / np.sqrt(np.sum(window**2)), 2)
        self._taper = arrays.put(taper.astype(np.float32))

    def __call__(self, frames: Array, scratch: Array) -> Array:
        """As [frame, time, frequency]. `scratch` saves the page faults of a fresh array."""
        xp, shape = self._arrays.xp, (len(frames), -1, self.size)
        rows = scratch.reshape(shape)
        xp.multiply(frames.reshape(shape).view(xp.float32), self._taper, out=rows.view(xp.float32))
        squares = self._arrays.fft(rows, may_overwrite=True).view(xp.float32)
        xp.square(squares, out=squares)
        return squares[..., 0::2] + squares[..., 1::2]


def averaged(power: Array, count: int, arrays: Arrays) -> Array:
    """Into `count` stretches of time. Matrix products would wake BLAS's threads, and be slower."""
    frames, times, size = power.shape
    total = arrays.xp.einsum("nptf->npf", power.reshape(frames, count, -1, size))
    return total * (count / times)
