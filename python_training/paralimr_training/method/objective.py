"""From a batch of the pool's rows to the loss, with each part of the method on or off."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from paralimr_training.method import losses
from paralimr_training.method.pool import Pool
from paralimr_training.method.renoising import renoised
from paralimr_training.method.substitution import substitute
from paralimr_training.method.symmetries import apply_symmetries, is_mirrorable, rolled
from paralimr_training.network.paralimr_network import Network
from paralimr_training.network.scaling import scale_to_peak
from paralimr_training.recipes import Recipe


class Objective(nn.Module):
    def __init__(
        self,
        network: Network,
        teacher: Network | None,
        pool: Pool,
        classes: Sequence[str],
        recipe: Recipe,
    ) -> None:
        super().__init__()
        self.network, self.pool, self.recipe = network, pool, recipe
        # Only its method is kept, so that the teacher's weights do not count among those to train.
        self._teacher = teacher.forward if teacher and recipe.distillation_weight else None
        device = pool.labels.device
        self._mirrorable = torch.tensor([is_mirrorable(name) for name in classes], device=device)
        shares = pool.class_shares(recipe.balance)
        adjusted = recipe.balance > 0 and shares.all()
        self._log_prior = (shares.log() if adjusted else 0 * shares).float().to(device)
        if self._teacher:
            # LwF: classes without any windows are left to distillation, and not pushed down.
            self._log_prior[(shares == 0).to(device)] = -torch.inf
        self._autocast = torch.autocast(
            device.type,
            torch.bfloat16,
            enabled=recipe.mixed_precision and _has_fast_bfloat16(device),
            cache_enabled=False,  # a CUDA graph must cast the weights anew on each replay
        )

    def forward(self, rows: Tensor, alpha: Tensor) -> Tensor:
        recipe, labels = self.recipe, self.pool.labels[rows]
        inputs, target = self.input_and_target(rows)
        with self._autocast:
            features, maps = self.network.encoder(inputs)
            logits = self.network.classify(features)
            decoded = None if recipe.reconstruction == "none" else self.network.decoder(maps)
            with torch.no_grad():
                teacher_logits = None if self._teacher is None else self._teacher(inputs)
        reconstruction: Tensor | float = 0.0
        distillation: Tensor | float = 0.0
        if decoded is not None:
            reconstruction = losses.reconstruction_loss(decoded, target)
        if teacher_logits is not None:
            distillation = losses.distillation_loss(logits, teacher_logits, recipe.temperature)
        classification = losses.classification_loss(logits, labels, self._log_prior)
        return losses.total_loss(
            classification, reconstruction, distillation, alpha, recipe.distillation_weight
        )

    def input_and_target(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """What the encoder gets, and what the decoder should make of it."""
        recipe, pool = self.recipe, self.pool
        sources = pool.cleaner(rows) if recipe.renoising else rows
        inputs = target = self._varied(sources)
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
        if recipe.reconstruction == "reference":
            target = pool.read(pool.references(rows))
        return inputs, self.as_target(target)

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


def _envelope(windows: Tensor) -> Tensor:
    """Magnitude, and how far the phase turns over a few samples, both within ±1."""
    (i, q), (earlier_i, earlier_q) = windows.unbind(1), windows.roll(4, dims=2).unbind(1)
    return torch.stack([(2 * (i * i + q * q)).sqrt() - 1, (q * earlier_i - i * earlier_q) / 2], 1)


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
