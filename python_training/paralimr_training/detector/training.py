"""The detector's training loop, which resumes from its folder, and its export."""

import copy
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from paralimr.atomic import write_bytes
from paralimr.detection.spectrograms import CHANNELS, FEATURES, SIZES
from paralimr_training import checkpoint
from paralimr_training.detector.frames import Shard, shards
from paralimr_training.detector.network import DetectorNetwork
from paralimr_training.detector.optimizer import Muon
from paralimr_training.detector.targets import loss_of, targets_of
from paralimr_training.export.graph import onnx_graph
from paralimr_training.progress import console, progress_bar

WARM_UP_STEPS = 100
NORM_FRAMES = 4096
VALIDATION_SHARE = 0.02


@dataclass(frozen=True, kw_only=True)
class DetectorRecipe:
    frames: int
    epochs: int
    seed: int = 0
    batch_size: int = 64
    learning_rate: float = 4e-3
    weight_decay: float = 0.05


class _Frames:
    def __init__(self, parts: list[Shard]) -> None:
        self._features = [row for part in parts for row in part.features]
        self._boxes = [
            own
            for part in parts
            for own in np.split(
                part.boxes, np.searchsorted(part.boxes[:, 0], range(1, len(part.features)))
            )
        ]

    def __len__(self) -> int:
        return len(self._features)

    def loss(self, network: nn.Module, rows: np.ndarray, is_mirrored: bool = False) -> torch.Tensor:
        device = next(network.parameters()).device
        features = torch.from_numpy(np.stack([self._features[row] for row in rows])).to(device)
        boxes = np.concatenate([self._boxes[row] for row in rows])
        boxes[:, 0] = np.repeat(np.arange(len(rows)), [len(self._boxes[row]) for row in rows])
        if is_mirrored:
            features, boxes[:, 1] = _mirrored(features), -boxes[:, 1]
        planes = features.float().reshape(len(rows), -1, 2).transpose(1, 2)
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            outputs = network(planes)
        return loss_of(outputs, targets_of(boxes))


def _has_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()


def _mirrored(features: torch.Tensor) -> torch.Tensor:
    """As if I and Q were swapped."""
    parts = features.split([size * count for size, count in zip(SIZES, CHANNELS, strict=True)], 1)
    flipped = (
        part.unflatten(1, (size, -1)).flip(1).roll(1, 1).flatten(1)
        for part, size in zip(parts, SIZES, strict=True)
    )
    return torch.cat(list(flipped), dim=1)


def train_detector(folder: Path, recipe: DetectorRecipe, device: str) -> Path:
    """Return the ONNX file that it leaves in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    training = _Frames(shards(folder, 2 * recipe.seed, recipe.frames))
    held_out = _Frames(
        shards(folder, 2 * recipe.seed + 1, math.ceil(VALIDATION_SHARE * recipe.frames))
    )
    torch.manual_seed(recipe.seed)
    network = DetectorNetwork().to(device)
    optimizer = Muon(network.parameters(), recipe.weight_decay)
    saved = folder / f"checkpoint-{recipe.seed}-{recipe.frames}-{recipe.epochs}.safetensors"
    done = checkpoint.restore(saved, network, optimizer)
    batches = max(1, len(training) // recipe.batch_size)
    with progress_bar("training", recipe.epochs * batches, done * batches) as advance:
        for epoch in range(done, recipe.epochs):
            order = np.random.default_rng([recipe.seed, epoch]).permutation(len(training))
            network.train()
            for step, rows in enumerate(np.array_split(order, batches), epoch * batches):
                share = min(
                    (step + 1) / WARM_UP_STEPS, 1, 1.2 - 1.2 * step / batches / recipe.epochs
                )
                optimizer.param_groups[0]["lr"] = recipe.learning_rate * share
                loss = training.loss(network, rows, is_mirrored=bool(step % 2))
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(network.parameters(), 20)
                optimizer.step()
                advance(1, None)
            _settle_norms(network, training, order)
            checkpoint.save(saved, network, optimizer, epoch + 1)
            console.print(f"epoch {epoch + 1}: validation loss {_validated(network, held_out):.3f}")
            write_bytes(folder / "detector.onnx", _exported(network))
    return folder / "detector.onnx"


@torch.no_grad()
def _settle_norms(network: nn.Module, frames: _Frames, order: np.ndarray) -> None:
    """Bands differ so much that the last few batches' statistics would make a poor detector."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.reset_running_stats()
            layer.momentum = None
    for rows in np.array_split(order[:NORM_FRAMES], math.ceil(len(order[:NORM_FRAMES]) / 128)):
        frames.loss(network, rows)


@torch.no_grad()
def _validated(network: nn.Module, frames: _Frames) -> float:
    batches = np.array_split(np.arange(len(frames)), math.ceil(len(frames) / 50))
    return sum(frames.loss(network.eval(), rows).item() for rows in batches) / len(batches)


def _exported(network: nn.Module) -> bytes:
    folded = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    for layers in list(folded.modules()):
        if isinstance(layers, nn.Sequential):
            layers[0] = fuse_conv_bn_eval(*layers)
            del layers[1]
    return onnx_graph(folded, FEATURES // 2)
