"""The Fourier transform as matrix products, which every engine and export format can run."""

import math

import torch
from torch import Tensor, nn

_RADIX = 32


def _rotations(outputs: int, inputs: int, period: int) -> Tensor:
    turns = torch.outer(torch.arange(outputs), torch.arange(inputs)).double() / period
    return torch.polar(torch.ones_like(turns), -2 * math.pi * turns)


def _factors(size: int) -> Tensor:
    matrix = _rotations(size, size, size)
    return torch.stack([matrix.real, matrix.imag - matrix.real, matrix.imag + matrix.real])


def _transformed(factors: Tensor, i: Tensor, q: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Along `axis`, which becomes axis 1, by Gauss's three real products in place of four."""
    # An engine folds a transposition into the product after it. Alone, one costs as much.
    both, i, q = (part.transpose(1, axis) for part in (i + q, i, q))
    shared = factors[0] @ both
    return shared - factors[2] @ q, shared + factors[1] @ i


class Fourier(nn.Module):
    """Unitary, along the last axis of real and imaginary [batch, channels, size]."""

    first: Tensor
    twiddle: Tensor
    second: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.rows = size // _RADIX
        twiddle = _rotations(self.rows, _RADIX, size) / size**0.5
        constants = {
            "first": _factors(self.rows),
            "twiddle": torch.stack([twiddle.real, twiddle.imag]),
            "second": _factors(_RADIX),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant.float(), persistent=False)

    def forward(self, real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
        shape = -1, int(real.shape[1]), self.rows * _RADIX
        i, q = (part.reshape(-1, self.rows, _RADIX) for part in (real, imaginary))
        i, q = _transformed(self.first, i, q, axis=1)
        cos, sin = self.twiddle[0], self.twiddle[1]
        i, q = _transformed(self.second, i * cos - q * sin, i * sin + q * cos, axis=2)
        return i.reshape(shape), q.reshape(shape)

    def inverse(self, real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
        imaginary, real = self(imaginary, real)
        return real, imaginary
