"""The detector's training, which resumes from its folder, and its export.

It first learns from random bands. It is then finished on close-ups, on the empty bands that it
still takes for signals, and on a replay of the first. Each finishing has faults of its own, so the
result is the mean of two.
"""

import copy
import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from paralimr.atomic import write_bytes
from paralimr.detection.grid import OUTPUTS
from paralimr.detection.spectrograms import FEATURES
from paralimr_training.detector.batches import loss_on, outputs_on
from paralimr_training.detector.frames import SCENES, Frame, frames_of
from paralimr_training.detector.network import DetectorNetwork
from paralimr_training.export.graph import onnx_graph
from paralimr_training.loop import checkpoint
from paralimr_training.loop.muon import Muon
from paralimr_training.progress import console, progress_bar

WARM_UP_STEPS = 100
NORM_FRAMES = 4096
VALIDATION_SHARE = 0.02
FINISHINGS = 2
CLOSE_UP_SHARE, EMPTY_SHARE, REPLAYED_SHARE = 0.2, 0.5, 0.4
"""Frames of each kind, over the number of random ones. Each epoch replays others."""
HARD_SHARE = 0.1
"""Of the empty frames, those most like a signal are kept."""


@dataclass(frozen=True, kw_only=True)
class DetectorRecipe:
    frames: int
    epochs: int
    seed: int = 0
    batch_size: int = 64
    learning_rate: float = 4e-3
    finishing_learning_rate: float = 1.5e-3
    weight_decay: float = 0.05


def train_detector(folder: Path, recipe: DetectorRecipe, device: str) -> Path:
    """Return the ONNX file that it leaves in `folder`."""

    def made(kind: str, share: float, seed: int = 2 * recipe.seed) -> Iterator[Frame]:
        return frames_of(folder, kind, seed, math.ceil(share * recipe.frames))

    folder.mkdir(parents=True, exist_ok=True)
    held_out = {kind: list(made(kind, VALIDATION_SHARE, 2 * recipe.seed + 1)) for kind in SCENES}
    trainer, bands = _Trainer(folder, recipe, device, held_out), list(made("bands", 1))
    trainer.fit("training", lambda _: bands, recipe.epochs, recipe.learning_rate)

    hard = trainer.hardest(made("empty", EMPTY_SHARE), HARD_SHARE * EMPTY_SHARE * recipe.frames)
    new = [*made("close-ups", CLOSE_UP_SHARE), *hard]

    def with_replay(first_turn: int, epoch: int) -> list[Frame]:
        count, turn = int(REPLAYED_SHARE * len(bands)), first_turn + epoch
        return new + [bands[(turn * count + number) % len(bands)] for number in range(count)]

    epochs, finished = math.ceil(recipe.epochs / 3), []
    for number in range(FINISHINGS):
        checkpoint.restore(trainer.checkpoint_of("training"), trainer.network, trainer.optimizer)
        frames_for = partial(with_replay, number * epochs)
        trainer.fit(f"finishing-{number + 1}", frames_for, epochs, recipe.finishing_learning_rate)
        finished.append(_folded(trainer.network))
    for first, *others in zip(*(network.parameters() for network in finished), strict=True):
        first.copy_(sum(others, first) / FINISHINGS)
    write_bytes(path := folder / "detector.onnx", onnx_graph(finished[0], FEATURES // 2))
    return path


class _Trainer:
    def __init__(
        self, folder: Path, recipe: DetectorRecipe, device: str, held_out: dict[str, list[Frame]]
    ) -> None:
        self._folder, self._recipe, self._held_out = folder, recipe, held_out
        torch.manual_seed(recipe.seed)
        self.network = DetectorNetwork().to(device)
        self.optimizer = Muon(self.network.parameters(), recipe.weight_decay)

    def checkpoint_of(self, title: str) -> Path:
        recipe = self._recipe
        return self._folder / f"{title}-{recipe.seed}-{recipe.frames}-{recipe.epochs}.safetensors"

    def fit(
        self, title: str, frames_for: Callable[[int], list[Frame]], epochs: int, peak_rate: float
    ) -> None:
        """`frames_for` gives each epoch's, always as many."""
        recipe, network, optimizer = self._recipe, self.network, self.optimizer
        saved = self.checkpoint_of(title)
        done = checkpoint.restore(saved, network, optimizer)
        steps = math.ceil(len(frames_for(0)) / recipe.batch_size)
        with progress_bar(title, epochs * steps, done * steps) as advance:
            for epoch in range(done, epochs):
                frames, rng = frames_for(epoch), np.random.default_rng([recipe.seed, epoch])
                frames = [frames[number] for number in rng.permutation(len(frames))]
                network.train()
                for step, batch in enumerate(_batches(frames, recipe.batch_size), epoch * steps):
                    share = min((step + 1) / WARM_UP_STEPS, 1, 1.2 - 1.2 * step / steps / epochs)
                    optimizer.param_groups[0]["lr"] = peak_rate * share
                    optimizer.zero_grad()
                    loss_on(network, batch, is_mirrored=bool(step % 2)).backward()
                    nn.utils.clip_grad_norm_(network.parameters(), 20)
                    optimizer.step()
                    advance(1, None)
                self._settle_norms(frames[:NORM_FRAMES])
                checkpoint.save(saved, network, optimizer, epoch + 1)
                losses = (f"{kind} {self._loss(own):.3f}" for kind, own in self._held_out.items())
                console.print(f"epoch {epoch + 1}: validation loss on {', '.join(losses)}")

    @torch.no_grad()
    def hardest(self, empty: Iterable[Frame], count: float) -> list[Frame]:
        def with_logits() -> Iterator[tuple[float, Frame]]:
            for batch in _batches(empty, self._recipe.batch_size):
                logits = outputs_on(self.network.eval(), batch)[:, :: len(OUTPUTS)]
                yield from zip(logits.amax(dim=1).tolist(), batch, strict=True)

        ranked = heapq.nlargest(math.ceil(count), with_logits(), key=lambda pair: pair[0])
        return [frame for _, frame in ranked]

    @torch.no_grad()
    def _settle_norms(self, frames: list[Frame]) -> None:
        """Bands differ so much that the last batches' statistics would make a poor detector."""
        for layer in self.network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.reset_running_stats()
                layer.momentum = None
        for batch in _batches(frames, 2 * self._recipe.batch_size):
            outputs_on(self.network, batch)

    @torch.no_grad()
    def _loss(self, frames: list[Frame]) -> float:
        batches = _batches(frames, self._recipe.batch_size)
        total = sum(len(own) * loss_on(self.network.eval(), own).item() for own in batches)
        return total / len(frames)


def _batches(frames: Iterable[Frame], size: int) -> Iterator[list[Frame]]:
    rest = iter(frames)
    while batch := list(itertools.islice(rest, size)):
        yield batch


def _folded(network: nn.Module) -> nn.Module:
    folded = copy.deepcopy(network).cpu().eval().requires_grad_(False)
    for layers in list(folded.modules()):
        if isinstance(layers, nn.Sequential):
            layers[0] = fuse_conv_bn_eval(*layers)
            del layers[1]
    return folded
