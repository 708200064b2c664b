"""iCaRL's own classifier: the class whose exemplars' mean feature is nearest."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from paralimr_training.network.paralimr_network import Network

SHARPNESS = 30.0
"""Scales cosines to logits that the exporter's range of temperatures can calibrate."""


class _CosineHead(nn.Linear):
    def forward(self, features: Tensor) -> Tensor:
        return super().forward(functional.normalize(features, dim=1))


@torch.no_grad()
def with_nearest_mean_head(network: Network, windows: Tensor, labels: Tensor) -> Network:
    features = functional.normalize(network.features(windows), dim=1)
    count, width = network.head.weight.shape
    sums = features.new_zeros(count, width).index_add_(0, labels.to(features.device), features)
    changed = copy.deepcopy(network)
    changed.head = _CosineHead(width, count, bias=False, device=features.device)
    changed.head.weight.copy_(SHARPNESS * functional.normalize(sums, dim=1))
    return changed
