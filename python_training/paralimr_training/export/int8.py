"""8-bit arithmetic for the convolutions."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from paralimr_training.export.precision import batches_of
from paralimr_training.network.encoder import Encoder, ResidualBlock, Trunk

RANGE_SAMPLES = 1 << 18
RANGE_SHARE, VIEW_RANGE_SHARE = 0.99, 0.95
"""Of the windows, those whose largest value is within range. A view's may be one stray spike."""
# Processors without VNNI add pairs of products in 16 bits, which full 8-bit weights overflow.
MAX_WEIGHT = 63


class _Rounded(nn.Module):
    """To 8 bits, once it has seen enough maps to fix their range. If unsigned, it is a ReLU too."""

    def __init__(self, is_signed: bool) -> None:
        super().__init__()
        self.limits = (-128, 127) if is_signed else (0, 255)
        self.peaks: list[Tensor] = []
        self.step: float | None = None

    def forward(self, maps: Tensor) -> Tensor:
        maps = maps if self.limits[0] else maps.relu()
        if self.step is None:
            self.peaks.append(maps.abs().amax(dim=(1, 2, 3)))
            return maps
        return torch.fake_quantize_per_tensor_affine(maps, self.step, 0, *self.limits)

    def fix_range(self) -> None:
        share = VIEW_RANGE_SHARE if self.limits[0] else RANGE_SHARE
        self.step = max(torch.cat(self.peaks).quantile(share).item(), 1e-6) / self.limits[1]


class _QuantizedConvolution(nn.Module):
    steps: Tensor
    zeros: Tensor

    def __init__(self, layer: nn.Conv2d) -> None:
        super().__init__()
        self.layer = layer
        steps = layer.weight.abs().amax(dim=(1, 2, 3)).clamp_min(1e-8) / MAX_WEIGHT
        self.register_buffer("steps", steps)
        self.register_buffer("zeros", torch.zeros(len(steps), dtype=torch.int32))

    def forward(self, maps: Tensor) -> Tensor:
        layer = self.layer
        weight = torch.fake_quantize_per_channel_affine(
            layer.weight, self.steps, self.zeros, 0, -128, 127
        )
        return functional.conv2d(maps, weight, layer.bias, layer.stride, layer.padding)


def quantized(classifier: nn.Module, windows: Tensor) -> nn.Module:
    """Scaling, and all that comes before the views, stays in float: in 8 bits it fails at other
    gains. So does the head."""
    changed = copy.deepcopy(classifier)
    for trunk in [module for module in changed.modules() if isinstance(module, Trunk)]:
        trunk.stem[1] = _Rounded(is_signed=False)
        if isinstance(changed.encoder, Encoder) and changed.encoder.is_spectral:
            (stem,) = (layer for layer in trunk.stem.modules() if isinstance(layer, nn.Conv2d))
            trunk.stem[0] = nn.Sequential(_Rounded(is_signed=True), _QuantizedConvolution(stem))
    for block in [module for module in changed.modules() if isinstance(module, ResidualBlock)]:
        for parent in list(block.modules()):
            for name, layer in list(parent.named_children()):
                if isinstance(layer, nn.ReLU):
                    setattr(parent, name, _Rounded(is_signed=False))
                elif isinstance(layer, nn.Conv2d):
                    setattr(parent, name, _QuantizedConvolution(layer))
    for part in batches_of(windows[:: 1 + windows[:, 0].numel() // RANGE_SAMPLES]):
        changed(part)
    for module in changed.modules():
        if isinstance(module, _Rounded):
            module.fix_range()
    return changed
