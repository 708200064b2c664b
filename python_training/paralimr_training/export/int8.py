"""8-bit arithmetic for the convolutions, kept only where it costs next to no accuracy."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from paralimr_training.examples import Examples
from paralimr_training.network.encoder import ResidualBlock, Trunk

MAX_ACCURACY_COST = 0.003
RANGE_SAMPLES = 1 << 18
BATCH_SAMPLES = 1 << 15
# Processors without VNNI add pairs of products in 16 bits, which full 8-bit weights overflow.
MAX_WEIGHT = 63


class _QuantizedRelu(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.peaks: list[Tensor] = []
        self.step: float | None = None

    def forward(self, maps: Tensor) -> Tensor:
        maps = maps.relu()
        if self.step is None:
            self.peaks.append(maps.amax(dim=(1, 2, 3)))
            return maps
        return torch.fake_quantize_per_tensor_affine(maps, self.step, 0, 0, 255)

    def fix_range(self) -> None:
        self.step = max(torch.cat(self.peaks).quantile(0.99).item(), 1e-6) / 255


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


def int8_if_accurate(
    classifier: nn.Module, validation: Examples, float_choices: Tensor
) -> tuple[nn.Module | None, float]:
    """The quantised classifier, or None if it is not accurate enough, and the accuracy it costs."""
    windows, labels, _ = validation
    batch = max(1, BATCH_SAMPLES // windows.shape[2])
    quantized = _quantized(
        classifier, windows[:: 1 + windows[:, 0].numel() // RANGE_SAMPLES], batch
    )
    choices = torch.cat([quantized(part).argmax(dim=1) for part in windows.split(batch)])
    cost = ((float_choices == labels).sum() - (choices == labels).sum()).item() / len(labels)
    return (quantized if cost <= MAX_ACCURACY_COST else None), round(cost, 5)


def _quantized(classifier: nn.Module, windows: Tensor, batch: int) -> nn.Module:
    """Scaling, the stems and the head stay in float: in 8 bits they fail at other gains."""
    quantized = copy.deepcopy(classifier)
    for trunk in [module for module in quantized.modules() if isinstance(module, Trunk)]:
        trunk.stem[1] = _QuantizedRelu()
    for block in [module for module in quantized.modules() if isinstance(module, ResidualBlock)]:
        for parent in list(block.modules()):
            for name, layer in list(parent.named_children()):
                if isinstance(layer, nn.ReLU):
                    setattr(parent, name, _QuantizedRelu())
                elif isinstance(layer, nn.Conv2d):
                    setattr(parent, name, _QuantizedConvolution(layer))
    for part in windows.split(batch):
        quantized(part)
    for module in quantized.modules():
        if isinstance(module, _QuantizedRelu):
            module.fix_range()
    return quantized
