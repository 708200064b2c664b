"""The look network: convolutions along the spectra, and dense layers over all features."""

import torch
from torch import Tensor, nn

from paralimr.recognition.look_features import CELLS, FEATURES, SPECTRA, TONE_BINS, TONES

CHANNELS, WIDTH, DROPOUT = 48, 256, 0.15


class LookNetwork(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(self, examples: Tensor, class_count: int) -> None:
        super().__init__()
        self.register_buffer("mean", examples.mean(dim=0))
        self.register_buffer("deviation", examples.std(dim=0) + 0.05)
        in_spectra = SPECTRA.stop - SPECTRA.start
        self.places = nn.Parameter(torch.zeros(CHANNELS, CELLS))
        self.first = nn.Conv1d(in_spectra // CELLS, CHANNELS, 3, padding=1)
        self.second = nn.Conv1d(CHANNELS, 2 * CHANNELS, 3, padding=1)
        self.others = nn.Sequential(nn.Linear(FEATURES - in_spectra, WIDTH), nn.ReLU())
        self.head = nn.Sequential(
            *(nn.Dropout(DROPOUT), nn.Linear(4 * CHANNELS + WIDTH, WIDTH), nn.ReLU()),
            *(nn.Dropout(DROPOUT), nn.Linear(WIDTH, WIDTH), nn.ReLU()),
            nn.Linear(WIDTH, class_count),
        )

    def forward(self, planes: Tensor) -> Tensor:
        """From features as engines take them, [batch, 2, FEATURES / 2], to logits."""
        features = planes.flatten(1)
        # Each cell is scaled alike, so that a line means the same wherever it falls.
        spectra = features[:, SPECTRA].reshape(-1, self.first.in_channels, CELLS) / 2
        scaled = ((features - self.mean) / self.deviation).clamp(-6, 6)
        others = torch.cat([scaled[:, : SPECTRA.start], scaled[:, SPECTRA.stop :]], dim=1)
        maps = self.second((self.first(spectra) + self.places).relu()).relu()
        return self.head(
            torch.cat([maps.amax(dim=2), maps.mean(dim=2), self.others(others)], dim=1)
        )


def mirrored(features: Tensor) -> Tensor:
    """As if I and Q were swapped."""
    features = features.clone()
    spectra = features[:, SPECTRA].unflatten(1, (-1, CELLS))
    features[:, SPECTRA] = spectra.flip(2).roll(1, 2).flatten(1)
    features[:, TONES] = features[:, TONES].unflatten(1, (-1, TONE_BINS)).flip(2).flatten(1)
    return features
