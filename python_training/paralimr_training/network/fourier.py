"""The Fourier transform as two matrix products, which every engine and export format can run."""

import math

import torch
from torch import Tensor, nn

_RADIX = 32


def _rotations(outputs: int, inputs: int, period: int) -> Tensor:
    turns = torch.outer(torch.arange(outputs), torch.arange(inputs)).double() / period
    return torch.polar(torch.ones_like(turns), -2 * math.pi * turns)


def _real_form(matrix: Tensor) -> Tensor:
    upper = torch.cat([matrix.real, matrix.imag], dim=1)
    return torch.cat([upper, torch.cat([-matrix.imag, matrix.real], dim=1)]).float()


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
            "first": _real_form(_rotations(self.rows, self.rows, self.rows)).T.contiguous(),
            "twiddle": torch.stack([twiddle.real, twiddle.imag]).float(),
            "second": _real_form(_rotations(_RADIX, _RADIX, _RADIX)),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
        rows, channels = self.rows, int(real.shape[1])
        parts = [part.reshape(-1, rows, _RADIX) for part in (real, imaginary)]
        # One product from each side, as a transposition costs as much as a product.
        i, q = (self.first @ torch.cat(parts, dim=1)).split(rows, dim=1)
        cos, sin = self.twiddle[0], self.twiddle[1]
        turned = torch.cat([i * cos - q * sin, i * sin + q * cos], dim=2)
        whole = (turned @ self.second).transpose(1, 2).reshape(-1, channels, 2 * rows * _RADIX)
        return whole[..., : rows * _RADIX], whole[..., rows * _RADIX :]

    def inverse(self, real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
        imaginary, real = self(imaginary, real)
        return real, imaginary
