"""The shared encoder: a ResNet made one-dimensional."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from paralimr_training.network.architecture import Architecture
from paralimr_training.network.filter_bank import FilterBank
from paralimr_training.network.scaling import SCALINGS
from paralimr_training.network.views import SPECTRAL_CHANNELS, TIME_CHANNELS, Views

FUSED_FEATURES = 192


def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2 if kernel > 1 else 0
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, padding), bias=False),
        nn.BatchNorm2d(outputs),
    )


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(inputs, outputs, 3, stride),
            nn.ReLU(inplace=True),
            convolution(outputs, outputs, 3),
        )
        self.shortcut = convolution(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()
        self.activation = nn.ReLU(inplace=True)

    def forward(self, maps: Tensor) -> Tensor:
        return self.activation(self.body(maps) + self.shortcut(maps))


class Trunk(nn.Module):
    def __init__(self, stem: nn.Module | None, widths: Sequence[int], blocks: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(stem or nn.Identity(), nn.ReLU(True))
        self.stages = nn.ModuleList(
            nn.Sequential(
                ResidualBlock(widths[max(number - 1, 0)], width, 2 if number else 1),
                *(ResidualBlock(width, width, 1) for _ in range(blocks - 1)),
            )
            for number, width in enumerate(widths)
        )

    def forward(self, view: Tensor) -> list[Tensor]:
        """Each stage's output, as [batch, channels, 1, length]."""
        # Traced this way, the exported trunk can be switched to half precision by itself.
        outputs = [self.stem(view.type_as(next(self.parameters())))]
        for stage in self.stages:
            outputs.append(stage(outputs[-1]))
        return outputs[1:]


class Encoder(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.scale = SCALINGS[architecture.scaling]
        self.is_spectral = bool(architecture.spectral_widths)
        width, shape = architecture.widths[0], (architecture.stem_kernel, architecture.stem_stride)
        self.bank, stem = None, None
        if architecture.filters:
            self.bank = FilterBank(architecture.filters, *shape, width)
        else:
            stem = convolution(TIME_CHANNELS if self.is_spectral else 2, width, *shape)
        self.trunk = Trunk(stem, architecture.widths, architecture.blocks)
        self.feature_count = architecture.widths[-1]
        if widths := architecture.spectral_widths:
            self.views = Views(architecture.window)
            self.spectral_trunk = Trunk(convolution(SPECTRAL_CHANNELS, widths[0], 8, 4), widths, 1)
            self.fusion = nn.Sequential(
                nn.Linear(self.feature_count + 2 * widths[-1], FUSED_FEATURES), nn.GELU()
            )
            self.feature_count = FUSED_FEATURES

    def forward(self, windows: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Features [batch, feature_count] of raw windows, and the stage outputs to decode."""
        with torch.autocast(windows.device.type, enabled=False):
            scaled = self.scale(windows)
            view, spectra = self.views(scaled) if self.is_spectral else (scaled, None)
            view = self.bank(view) if self.bank else view.unsqueeze(2)
        maps = self.trunk(view)
        features = maps[-1].mean(dim=(2, 3)).type_as(windows)
        if spectra is not None:
            lines = self.spectral_trunk(spectra.unsqueeze(2))[-1]
            pooled = [features, lines.mean(dim=(2, 3)), lines.amax(dim=(2, 3))]
            features = self.fusion(torch.cat([part.type_as(windows) for part in pooled], dim=1))
        return features, maps
