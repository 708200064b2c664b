"""What a signal analyst would compute from a tuned window, before any learned layer.

These have no weights and stay in float32. They spare the network from learning a receiver.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from paralimr.thresholds import OCCUPANCY
from paralimr_training.network.fourier import Fourier
from paralimr_training.synthesis.pulses import root_raised_cosine

TIME_CHANNELS, SPECTRAL_CHANNELS = 12, 6
SYMBOL_RATE = 1.03 * OCCUPANCY
"""Where the front end puts a root-raised-cosine signal's, give or take a tenth."""
REACH, ROW = 12, 32
"""The matched filter's taps on each side, and how many of its outputs one matrix product gives."""


def _as_matrix(taps: Tensor) -> Tensor:
    """Engines are slow at a convolution of one channel."""
    return torch.stack([functional.pad(taps, (at, ROW - 1 - at)) for at in range(ROW)], dim=1)


def _logarithm(values: Tensor) -> Tensor:
    """Padé's, of the 32nd root: within 0.001 from 1e-4 to 1e4. The CPU engine's own is not
    vectorised, and would take a tenth of the network's time."""
    root = values.sqrt().sqrt().sqrt().sqrt().sqrt()
    square = root * root
    return 96 * (square - 1) / (square + 4 * root + 1)


def _square(i: Tensor, q: Tensor) -> tuple[Tensor, Tensor]:
    return i * i - q * q, 2 * i * q


def _polar(i: Tensor, q: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    magnitude = (i * i + q * q + 1e-8).sqrt()
    return magnitude, i / magnitude, q / magnitude


def _step(i: Tensor, q: Tensor, lag: int) -> tuple[Tensor, Tensor]:
    """Each sample times the conjugate of an earlier one."""
    earlier_i = torch.cat([i[..., :lag], i[..., :-lag]], dim=2)
    earlier_q = torch.cat([q[..., :lag], q[..., :-lag]], dim=2)
    return i * earlier_i + q * earlier_q, q * earlier_i - i * earlier_q


class Views(nn.Module):
    taper: Tensor
    matched_filter: Tensor
    line_ranges: Tensor

    def __init__(self, window: int) -> None:
        super().__init__()
        self.fourier = Fourier(window)
        index = torch.arange(window)
        frequencies = index / window - 0.5
        pulse = torch.from_numpy(
            root_raised_cosine(torch.arange(-REACH, REACH + 1).numpy() * SYMBOL_RATE, 0.35)
        )
        carrier_range = frequencies.abs() < 0.15
        clock_range = (frequencies / SYMBOL_RATE - 1).abs() < 0.2
        constants = {
            # Alternating signs move zero frequency to the middle of a spectrum.
            "taper": (torch.minimum(index + 1, window - index) / 16).clamp(max=1)
            * (1 - 2 * (index % 2)),
            "matched_filter": _as_matrix(pulse / pulse.sum()),
            "line_ranges": torch.stack([carrier_range, clock_range]),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant.float(), persistent=False)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """From unit-power windows, [batch, channels, window] over time and over frequency."""
        window = len(self.taper)
        i, q = windows[:, :1], windows[:, 1:]
        magnitude, unit_i, unit_q = _polar(i, q)
        root = magnitude.sqrt()
        near, far = (_step(unit_i * root, unit_q * root, lag) for lag in (1, 4))
        rows = functional.pad(windows, (REACH, ROW - REACH)).reshape(-1, window // ROW + 1, ROW)
        overlapping = torch.cat([rows[:, :-1], rows[:, 1:, : 2 * REACH]], dim=2)
        matched = (overlapping @ self.matched_filter).reshape(-1, 2, window)
        radius, *direction = _polar(matched[:, :1], matched[:, 1:])
        power = radius * radius
        second, fourth = _square(unit_i, unit_q), _square(*_square(*direction))
        eighth = _square(*fourth)

        # Lines in these spectra give away a PSK order, an FSK index or a symbol rate.
        weight, corner_weight = power.clamp(max=3), (power * power).clamp(max=5)
        sequences = (
            (corner_weight * fourth[0], corner_weight * fourth[1]),
            (2 * power.clamp(max=4), torch.zeros_like(power)),
            (i, q),
            (magnitude * second[0], magnitude * second[1]),
            (weight * eighth[0], weight * eighth[1]),
            (near[1], 3 * near[1] * near[1]),
        )
        reals, imaginaries = (
            torch.cat(parts, dim=1) * self.taper for parts in zip(*sequences, strict=True)
        )
        real, imaginary = self.fourier(reals, imaginaries)
        spectra = real * real + imaginary * imaginary

        # The strongest line of the first is a QAM's carrier, and of the second its symbol clock.
        line_i, line_q = self._strongest_lines(real[:, :2], imaginary[:, :2], spectra[:, :2])
        carrier_i, carrier_q = line_i[:, :1], line_q[:, :1]
        over_time = (
            *(i, q, magnitude, *near, *far, radius),
            radius * (fourth[0] * carrier_i + fourth[1] * carrier_q),
            radius * (fourth[1] * carrier_i - fourth[0] * carrier_q),
            radius * line_i[:, 1:],
            radius * line_q[:, 1:],
        )
        return torch.cat(over_time, dim=1), 0.3 * _logarithm(spectra + 1e-3)

    def _strongest_lines(
        self, real: Tensor, imaginary: Tensor, spectra: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each as a phasor over time."""
        candidates = spectra * self.line_ranges
        share = candidates / (candidates.amax(dim=2, keepdim=True) + 1e-9)
        for _ in range(3):
            share = (share * share).clamp_min(1e-6)  # denormal numbers are slow
        # With its neighbours. For pooling, the CPU engine would change the layout and back.
        padded = functional.pad(share, (1, 1))
        kept = torch.maximum(share, torch.maximum(padded[..., :-2], padded[..., 2:]))
        i, q = self.fourier.inverse(real * kept, imaginary * kept)
        return _polar(i * self.taper, q * self.taper)[1:]
