"""Fixed transforms of a window that come before any learned layer. All stay in float32."""

import math

import torch
from torch import Tensor, nn

_TINY = 1e-30
_RADIX = 32


def scale_to_peak(windows: Tensor) -> Tensor:
    return windows / windows.abs().amax(dim=(1, 2), keepdim=True).clamp_min(_TINY)


def scale_to_rms(windows: Tensor) -> Tensor:
    """Unit mean power, not counting the zeros that pad a short burst."""
    scaled = scale_to_peak(windows)  # first, so that no gain overflows the squares
    power = (scaled * scaled).sum(dim=1, keepdim=True)
    filled = (power > 0).float().sum(dim=2, keepdim=True)
    return scaled * (filled / power.sum(dim=2, keepdim=True).clamp_min(1e-3)).sqrt()


def _square(i: Tensor, q: Tensor) -> tuple[Tensor, Tensor]:
    return i * i - q * q, 2 * i * q


class TimeView(nn.Module):
    """I, Q, magnitude and phase steps: the last two do not depend on the carrier's phase."""

    LAGS = (1, 4)
    CHANNELS = 4 + 2 * len(LAGS)

    def forward(self, windows: Tensor) -> Tensor:
        i, q = windows[:, :1], windows[:, 1:]
        magnitude = (i * i + q * q).sqrt()
        channels = [i, q, magnitude, (magnitude + 0.05).log()]
        root = (magnitude + 0.05).sqrt()
        i, q = i / root, q / root
        for lag in self.LAGS:
            earlier_i = torch.cat([i[..., :lag], i[..., :-lag]], dim=2)
            earlier_q = torch.cat([q[..., :lag], q[..., :-lag]], dim=2)
            channels += [i * earlier_i + q * earlier_q, q * earlier_i - i * earlier_q]
        return torch.cat(channels, dim=1)


class SpectralView(nn.Module):
    """Log spectra of the signal, of its 2nd, 4th and 8th powers, and of its envelope and step.

    The lines in them give away a PSK order, an FSK index or a symbol rate at any carrier offset.
    The transform is two matrix products, which every engine and export format can run.
    """

    CHANNELS = 6
    taper: Tensor
    first: Tensor
    twiddle: Tensor
    second: Tensor

    def __init__(self, window: int) -> None:
        super().__init__()
        self.rows = window // _RADIX

        def rotations(outputs: int, inputs: int, period: int) -> Tensor:
            turns = torch.outer(torch.arange(outputs), torch.arange(inputs)).double() / period
            return torch.polar(torch.ones_like(turns), -2 * math.pi * turns)

        def real_form(matrix: Tensor) -> Tensor:
            upper = torch.cat([matrix.real, matrix.imag], dim=1)
            return torch.cat([upper, torch.cat([-matrix.imag, matrix.real], dim=1)]).float()

        edge = torch.minimum(torch.arange(window) + 1, window - torch.arange(window)) / 32
        # Alternating signs move zero frequency to the middle.
        taper = edge.clamp(max=1) * (1 - 2 * (torch.arange(window) % 2)) / window**0.5
        twiddle = rotations(_RADIX, self.rows, window)
        constants = {
            "taper": taper,
            "first": real_form(rotations(self.rows, self.rows, self.rows)),
            "twiddle": torch.stack([twiddle.real, twiddle.imag]).float(),
            "second": real_form(rotations(_RADIX, _RADIX, _RADIX)),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, windows: Tensor) -> Tensor:
        i, q = windows[:, :1], windows[:, 1:]
        power = i * i + q * q
        magnitude = (power + 1e-6).sqrt()
        unit_i, unit_q = i / magnitude, q / magnitude
        reals, imaginaries = [i], [q]
        weight = power.clamp(max=3)
        turned_i, turned_q = unit_i, unit_q
        for _ in range(3):
            turned_i, turned_q = _square(turned_i, turned_q)
            reals.append(weight * turned_i)
            imaginaries.append(weight * turned_q)
        step = unit_q[..., 1:] * unit_i[..., :-1] - unit_i[..., 1:] * unit_q[..., :-1]
        step = torch.cat([step[..., :1], step], dim=2) * magnitude.clamp(max=1)
        # The square of the step shows the symbol rate of FSK, whose envelope is flat.
        reals += [magnitude, step]
        imaginaries += [step * step, torch.zeros_like(step)]
        spectra = self.power_spectra(torch.cat(reals, dim=1), torch.cat(imaginaries, dim=1))
        return (spectra + 1e-3).log() * 0.3

    def power_spectra(self, real: Tensor, imaginary: Tensor) -> Tensor:
        rows, shape = self.rows, (-1, self.CHANNELS, self.rows, _RADIX)
        parts = [(part * self.taper).reshape(shape) for part in (real, imaginary)]
        half = torch.cat(parts, dim=2).transpose(2, 3) @ self.first
        i, q = half[..., :rows], half[..., rows:]
        cos, sin = self.twiddle[0], self.twiddle[1]
        whole = torch.cat([i * cos - q * sin, i * sin + q * cos], dim=2).transpose(2, 3)
        whole = whole @ self.second
        power = whole[..., :_RADIX] ** 2 + whole[..., _RADIX:] ** 2
        return power.transpose(2, 3).reshape(-1, self.CHANNELS, rows * _RADIX)
