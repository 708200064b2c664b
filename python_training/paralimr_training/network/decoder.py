"""The reconstruction branch. It shapes the encoder during training and is never exported."""

import torch
from torch import Tensor, nn

from paralimr_training.network.architecture import Architecture
from paralimr_training.network.encoder import convolution


def _upsampling(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, outputs, (1, 4), (1, 2), (0, 1), bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Decoder(nn.Module):
    """Doubles the length stage by stage, adding the encoder's maps with learnable weights.

    As in the paper's tables, the encoder's first stage has no skip connection.
    """

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        widths = architecture.widths[::-1]
        self.upsamplings = nn.ModuleList(map(_upsampling, widths, widths[1:]))
        self.skip_weights = nn.Parameter(torch.full((len(widths) - 2,), 0.5))
        stride = architecture.stem_stride
        self.output: nn.Module
        if stride > 1:
            self.output = nn.ConvTranspose2d(
                widths[-1], 2, (1, 2 * stride), (1, stride), (0, stride // 2)
            )
        elif len(widths) == 3:
            self.output = nn.Sequential(
                nn.ZeroPad2d((1, 2, 0, 0)), nn.Conv2d(widths[-1], 2, (1, 4))
            )
        else:
            self.output = nn.Sequential(
                convolution(widths[-1], 8, 3), nn.ReLU(), nn.Conv2d(8, 2, (1, 3), padding=(0, 1))
            )

    def forward(self, maps: list[Tensor]) -> Tensor:
        """The window, as [batch, 2, length] within ±1."""
        decoded = maps[-1]
        for number, upsampling in enumerate(self.upsamplings):
            decoded = upsampling(decoded)
            if number < len(self.skip_weights):
                decoded = decoded + self.skip_weights[number] * maps[-2 - number]
        return self.output(decoded).squeeze(2).float().tanh()
