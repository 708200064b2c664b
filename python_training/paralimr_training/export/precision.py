"""Reduced precisions, each kept only if it is as accurate as float32 at any input gain."""

import copy

import torch
from torch import Tensor, nn

from paralimr_training.datasets.examples import Examples

MAX_ACCURACY_COST = 0.003
GAINS = (1e-6, 1e-3, 1.0, 30.0, 32768.0)
BATCH_SAMPLES = 1 << 15


def batches_of(windows: Tensor) -> tuple[Tensor, ...]:
    return windows.split(max(1, BATCH_SAMPLES // windows.shape[2]))


def accuracy_cost(reduced: nn.Module, validation: Examples, float_choices: Tensor) -> float:
    """The windows take turns at the gains."""
    windows, labels, _ = validation
    gains = torch.tensor(GAINS)[torch.arange(len(labels)) % len(GAINS), None, None]
    choices = torch.cat([reduced(part).argmax(dim=1) for part in batches_of(windows * gains)])
    return round(
        ((float_choices == labels).sum() - (choices == labels).sum()).item() / len(labels), 5
    )


def rounded_to_float16(classifier: nn.Module) -> nn.Module:
    """What the GPU engine computes, on any processor: its convolutions' numbers have 16 bits."""
    rounded = copy.deepcopy(classifier)
    for layer in rounded.modules():
        if isinstance(layer, nn.Conv2d):
            layer.half().float()
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].half().float())
            layer.register_forward_hook(lambda _, _inputs, output: output.half().float())
    return rounded
