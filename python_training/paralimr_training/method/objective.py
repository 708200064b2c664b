"""From a batch to the loss, with each part of the method on or off."""

import torch
from torch import Tensor, nn

from paralimr_training.method import losses
from paralimr_training.method.batches import Batch, BatchMaker
from paralimr_training.network.paralimr_network import Network

HALVING_EXEMPLARS = 20


class Objective(nn.Module):
    def __init__(self, network: Network, batches: BatchMaker) -> None:
        super().__init__()
        self.network, self.batches, self.recipe = network, batches, batches.recipe
        shares = batches.pool.class_shares(self.recipe.balance).to(batches.pool.labels.device)
        adjusted = self.recipe.balance > 0 and shares.all()
        log_prior = (shares.log() if adjusted else 0 * shares).float()
        if batches.teacher and self.recipe.distillation_weight:
            # LwF: classes without any windows are left to distillation, and not pushed down.
            log_prior[shares == 0] = -torch.inf
        self._has_near_misses = bool(self.recipe.near_miss_share)
        self._log_prior = log_prior.repeat(1 + self._has_near_misses)

    def forward(self, batch: Batch, alpha: Tensor) -> Tensor:
        recipe, teacher = self.recipe, self.batches.teacher
        with self.batches.autocast:
            features, maps = self.network.encoder(batch.inputs)
            decoded = None if recipe.reconstruction == "none" else self.network.decoder(maps)
        logits = self.network.classify(features := features.float(), self._has_near_misses)
        loss = losses.classification_loss(logits.flatten(1), batch.labels, self._log_prior)
        if decoded is not None:
            loss = loss + alpha * losses.reconstruction_loss(decoded, batch.targets)
        if teacher and (weight := recipe.distillation_weight):
            distance = losses.distillation_loss(logits, batch.teacher_logits, recipe.temperature)
            loss = loss + weight * distance
        if teacher and (weight := recipe.feature_distillation_weight):
            weight /= 1 + recipe.exemplars / HALVING_EXEMPLARS
            loss = loss + weight * losses.feature_loss(features, batch.teacher_features)
        return loss
