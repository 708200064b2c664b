"""The detector: a U-Net along frequency, which takes in each spectrogram at its own scale.

It sees all three resolutions at once, so whether something is one wide signal or several narrow
ones is learnt, and no rule has to merge them afterwards.
"""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

from paralimr.detection.grid import OUTPUTS
from paralimr.detection.spectrograms import CHANNELS, PARTS, SIZES

WIDTHS = (16, 40, 64, 64, 64)
"""Channels at each of the grid's levels."""
CONTRAST_GAINS = (2.0, 4.0, 6.0)
"""For each spectrogram. The coarser ones average more, so that their noise is smoother."""
CONTRAST_LIMIT = 4.0
REACHES = (3, 12)
"""Bins on each side that a bin is set against."""
RARITY = -4.0
"""The logit that an untrained cell starts at: few cells hold a signal."""


def _layer(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, padding), bias=False),
        nn.BatchNorm2d(outputs),
    )


class _Contrasts(nn.Module):
    """A weak signal is a tenth of a bel on a floor that may span eight. This puts the differences
    that matter, from the frame's mean and from its neighbouring bins, on one scale."""

    mixing: Tensor
    surroundings: Tensor

    def __init__(self, level: int) -> None:
        super().__init__()
        count, powers = CHANNELS[level], PARTS[level] + 4
        mixing = torch.eye(count)
        mixing[1:powers, 0] = -1
        mixing[1:powers] *= CONTRAST_GAINS[level]
        mixing[0] /= 2
        self.register_buffer("mixing", mixing[..., None, None], persistent=False)
        kernels = torch.zeros(len(REACHES), 1, 1, 2 * max(REACHES) + 1)
        for kernel, reach in zip(kernels, REACHES, strict=True):
            kernel[..., max(REACHES) - reach : max(REACHES) + reach + 1] = -1 / (2 * reach + 1)
            kernel[..., max(REACHES)] += 1
        self.register_buffer("surroundings", CONTRAST_GAINS[level] * kernels, persistent=False)

    def forward(self, curves: Tensor) -> Tensor:
        with torch.autocast(curves.device.type, enabled=False):
            own = functional.conv2d(curves, self.mixing)
            local = functional.conv2d(curves[:, :1], self.surroundings, padding=(0, max(REACHES)))
            return torch.cat([own, local], dim=1).clamp(-CONTRAST_LIMIT, CONTRAST_LIMIT)


class _Block(nn.Module):
    def __init__(self, width: int, kernel: int) -> None:
        super().__init__()
        self.first, self.second = _layer(width, width, kernel), _layer(width, width, 3)

    def forward(self, maps: Tensor) -> Tensor:
        return (maps + self.second(self.first(maps).relu())).relu()


class DetectorNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.contrasts = nn.ModuleList(map(_Contrasts, range(len(SIZES))))
        self.fine = _layer(CHANNELS[0] + len(REACHES), WIDTHS[0], 8, 4)
        self.middle = _layer(CHANNELS[1] + len(REACHES), WIDTHS[1], 4, 2)
        self.coarse = _layer(CHANNELS[2] + len(REACHES), WIDTHS[2], 3)
        pairs = list(itertools.pairwise(WIDTHS))
        self.downs = nn.ModuleList(_layer(narrow, wide, 8, 4) for narrow, wide in pairs)
        self.encoders = nn.ModuleList(_Block(width, 5) for width in WIDTHS)
        self.ups = nn.ModuleList(nn.Conv2d(wide, 4 * narrow, 1) for narrow, wide in pairs)
        self.decoders = nn.ModuleList(_Block(width, 5) for width in WIDTHS)
        heads = [nn.Conv2d(width, len(OUTPUTS), 1) for width in WIDTHS]
        for head in heads:
            assert head.bias is not None
            head.weight.data *= 0.1
            head.bias.data = torch.tensor([RARITY, 0, 0.7])
        self.heads = nn.ModuleList(heads)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]

    def forward(self, planes: Tensor) -> Tensor:
        """From packed features, as engines take them, to flat [batch, cells × outputs]."""
        flat = planes.transpose(1, 2).flatten(1)
        lengths = [size * channels for size, channels in zip(SIZES, CHANNELS, strict=True)]
        fine, middle, coarse = (
            contrasts(part.reshape(-1, 1, size, channels).permute(0, 3, 1, 2))
            for contrasts, part, size, channels in zip(
                self.contrasts, flat.split(lengths, 1), SIZES, CHANNELS, strict=True
            )
        )
        joining = {1: self.middle(middle), 2: self.coarse(coarse)}
        maps = [self.encoders[0](self.fine(fine).relu())]
        for level, down in enumerate(self.downs, 1):
            below = down(maps[-1])
            below = below + joining[level] if level in joining else below
            maps.append(self.encoders[level](below.relu()))
        above, outputs = None, []
        for level in reversed(range(len(WIDTHS))):
            own = maps[level]
            if above is not None:  # each cell's channels are dealt out to the four below it
                dealt = self.ups[level](above).permute(0, 2, 3, 1)
                own = own + dealt.reshape(-1, 1, int(own.shape[3]), WIDTHS[level]).permute(
                    0, 3, 1, 2
                )
            above = self.decoders[level](own)
            outputs.append(self.heads[level](above).permute(0, 2, 3, 1).flatten(1))
        return torch.cat(outputs[::-1], dim=1)
