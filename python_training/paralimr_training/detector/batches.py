"""The detector's outputs and loss on a batch of frames."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from paralimr.detection.spectrograms import CHANNELS, SIZES
from paralimr_training.detector.frames import Frame
from paralimr_training.detector.targets import loss_of, targets_of


def outputs_on(network: nn.Module, frames: Sequence[Frame], is_mirrored: bool = False) -> Tensor:
    device = next(network.parameters()).device
    features = torch.from_numpy(np.stack([frame.features for frame in frames])).to(device)
    features = _mirrored(features) if is_mirrored else features
    planes = features.float().reshape(len(frames), -1, 2).transpose(1, 2)
    has_bfloat16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16):
        return network(planes)


def loss_on(network: nn.Module, frames: Sequence[Frame], is_mirrored: bool = False) -> Tensor:
    boxes = np.concatenate([frame.boxes for frame in frames])
    boxes[:, 0] = np.repeat(np.arange(len(frames)), [len(frame.boxes) for frame in frames])
    boxes[:, 1] *= -1 if is_mirrored else 1
    return loss_of(outputs_on(network, frames, is_mirrored), targets_of(boxes))


def _mirrored(features: Tensor) -> Tensor:
    """As if I and Q were swapped."""
    parts = features.split([size * count for size, count in zip(SIZES, CHANNELS, strict=True)], 1)
    flipped = (
        part.unflatten(1, (size, -1)).flip(1).roll(1, 1).flatten(1)
        for part, size in zip(parts, SIZES, strict=True)
    )
    return torch.cat(list(flipped), dim=1)
