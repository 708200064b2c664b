"""From the pool's rows to all that a training step takes: varied windows, targets, the teacher."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from paralimr_training.method.near_misses import near_misses
from paralimr_training.method.pool import Pool
from paralimr_training.method.renoising import renoised
from paralimr_training.method.substitution import substitute
from paralimr_training.method.symmetries import apply_symmetries, is_mirrorable, rolled
from paralimr_training.network.paralimr_network import Network
from paralimr_training.network.scaling import scale_to_peak
from paralimr_training.recipes import Recipe


class Batch(NamedTuple):
    """What a recipe does not use has no columns."""

    inputs: Tensor
    labels: Tensor
    """A near miss has its class's, plus the number of classes."""
    targets: Tensor
    """What the decoder should make of the inputs."""
    teacher_logits: Tensor
    teacher_features: Tensor


class BatchMaker:
    def __init__(
        self, pool: Pool, classes: Sequence[str], recipe: Recipe, teacher: Network | None = None
    ) -> None:
        self.pool, self.recipe, self._class_count = pool, recipe, len(classes)
        is_heard = recipe.distillation_weight or recipe.feature_distillation_weight
        self.teacher = teacher if is_heard else None
        device = pool.labels.device
        self._mirrorable = torch.tensor([is_mirrorable(name) for name in classes], device=device)
        self.autocast = torch.autocast(
            device.type,
            torch.bfloat16,
            enabled=recipe.mixed_precision and _has_fast_bfloat16(device),
            cache_enabled=False,  # a CUDA graph must cast the weights anew on each replay
        )

    @torch.no_grad()
    def made(self, rows: Tensor) -> Batch:
        recipe, pool, labels = self.recipe, self.pool, self.pool.labels[rows]
        sources = pool.cleaner(rows) if recipe.renoising else rows
        inputs = originals = self._varied(sources)
        if recipe.near_miss_share:
            is_missed = torch.rand(len(rows), device=rows.device) < recipe.near_miss_share
            missed = near_misses(inputs, self._varied(pool.references(rows)))
            inputs = torch.where(is_missed[:, None, None], missed, inputs)
            labels = labels + self._class_count * is_missed
        if recipe.renoising:
            inputs = renoised(inputs, pool.noise_shares[sources], pool.noise_shares[rows])
        if recipe.substitution != "none":
            inputs = substitute(
                inputs,
                self._varied(pool.donors(rows)),
                recipe.substitution,
                recipe.substitution_ratio,
                recipe.substitution_share,
            )
        targets = logits = features = inputs.new_empty(len(rows), 0)
        if recipe.reconstruction != "none":
            is_own = recipe.reconstruction != "reference"
            targets = self.as_target(originals if is_own else pool.read(pool.references(rows)))
        if self.teacher:
            with self.autocast:
                features = self.teacher.encoder(inputs)[0].float()
            logits = self.teacher.classify(features, bool(recipe.near_miss_share))
            logits = _corrected(logits, pool.labels[rows], rows < pool.new_count)
        return Batch(inputs, labels, targets, logits, features)

    def as_target(self, windows: Tensor) -> Tensor:
        scaled = scale_to_peak(windows)
        return _envelope(scaled) if self.recipe.reconstruction == "envelope" else scaled

    def _varied(self, rows: Tensor) -> Tensor:
        windows = self.pool.read(rows)
        if self.recipe.rolling:
            windows = rolled(windows)
        if not self.recipe.symmetries:
            return windows
        return apply_symmetries(windows, self._mirrorable[self.pool.labels[rows]])


def _corrected(logits: Tensor, labels: Tensor, is_new: Tensor) -> Tensor:
    """New examples of an old class are given to mend the teacher's mistakes, so for them its
    favourite changes places with their label. Otherwise distillation would undo the lesson."""
    classes = torch.arange(logits.shape[2], device=logits.device)
    favourites, labels = logits[:, 0].argmax(dim=1, keepdim=True), labels[:, None]
    wanted = torch.where(is_new[:, None] & (labels < len(classes)), labels, favourites)
    order = torch.where(classes == wanted, favourites, classes)
    order = torch.where(classes == favourites, wanted, order)
    return logits.gather(2, order[:, None].expand_as(logits))


def _envelope(windows: Tensor) -> Tensor:
    """Magnitude, and how far the phase turns over a few samples, both within ±1."""
    (i, q), (earlier_i, earlier_q) = windows.unbind(1), windows.roll(4, dims=2).unbind(1)
    return torch.stack([(2 * (i * i + q * q)).sqrt() - 1, (q * earlier_i - i * earlier_q) / 2], 1)


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
