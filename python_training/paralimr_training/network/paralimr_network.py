"""The whole network."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from paralimr_training.network.architecture import Architecture
from paralimr_training.network.decoder import Decoder
from paralimr_training.network.encoder import Encoder
from paralimr_training.network.own_encoder import OwnDecoder, OwnEncoder

INFERENCE_SAMPLES = {"cpu": 1 << 15, "cuda": 1 << 20}


class Network(nn.Module):
    def __init__(self, architecture: Architecture, class_count: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder: Encoder | OwnEncoder = (OwnEncoder if architecture.own_encoder else Encoder)(
            architecture
        )
        self.dropout = nn.Dropout(0.2)
        self.head = nn.Linear(self.encoder.feature_count, class_count)
        self.near_miss_head = copy.deepcopy(self.head) if architecture.near_misses else None
        """Like the decoder, it is only for training."""
        if isinstance(self.encoder, OwnEncoder):
            self.decoder: nn.Module = OwnDecoder(self.encoder, architecture.window)
        else:
            self.decoder = Decoder(architecture)
            self.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]

    def forward(self, windows: Tensor) -> Tensor:
        """Logits of raw float32 [batch, 2, window]."""
        return self.head(self.encoder(windows)[0]).float()

    def classify(self, features: Tensor, with_near_misses: bool) -> Tensor:
        """For training: [batch, 1, classes], and a second row for near misses if it knows them."""
        heads = [self.head, *filter(None, [self.near_miss_head] * with_near_misses)]
        dropped = self.dropout(features)
        return torch.stack([head(dropped) for head in heads], dim=1)

    @torch.no_grad()
    def grow(self, class_count: int, near_misses: bool = False) -> None:
        """Widen the classifier, keeping the old classes' weights."""
        self.head = _widened(self.head, class_count)
        if self.near_miss_head:
            self.near_miss_head = _widened(self.near_miss_head, class_count)
        elif near_misses:
            self.near_miss_head = copy.deepcopy(self.head)
            self.architecture = replace(self.architecture, near_misses=True)

    @torch.no_grad()
    def features(self, windows: Tensor) -> Tensor:
        """Features of any number of windows, on the network's device. Leaves it in eval mode."""
        self.eval()
        device = self.head.weight.device
        batches = windows.split(max(1, INFERENCE_SAMPLES[device.type] // windows.shape[2]))
        if not len(windows):
            return torch.empty(0, self.encoder.feature_count, device=device)
        return torch.cat([self.encoder(batch.to(device))[0] for batch in batches])

    @torch.no_grad()
    def logits(self, windows: Tensor) -> Tensor:
        return self.head(self.features(windows))

    def choices(self, windows: Tensor | np.ndarray) -> np.ndarray:
        """The best class for each window."""
        return self.logits(torch.as_tensor(windows)).argmax(dim=1).cpu().numpy()


def _widened(old: nn.Linear, class_count: int) -> nn.Linear:
    if class_count == old.out_features:
        return old
    head = nn.Linear(old.in_features, class_count).to(old.weight.device)
    head.weight[: old.out_features] = old.weight
    head.bias[: old.out_features] = old.bias
    return head
