"""Learned complex filters, and products of their outputs that no carrier phase can change.

A network that has to discover these invariants needs more windows than an exemplar memory holds.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

FEATURES_PER_FILTER = 5


class FilterBank(nn.Module):
    """Every tensor inside is [channel, batch, time], so splitting and joining move no memory."""

    def __init__(self, filters: int, kernel: int, stride: int, outputs: int) -> None:
        super().__init__()
        self.filters, self.kernel, self.stride = filters, kernel, stride
        self.taps = nn.Parameter(torch.randn(2, filters, kernel) / kernel)
        self.norm: nn.Module = nn.BatchNorm1d(FEATURES_PER_FILTER * filters)
        self.mix = nn.Linear(FEATURES_PER_FILTER * filters, outputs)
        self.mix_norm: nn.Module = nn.BatchNorm2d(outputs)
        self.folded_mix: nn.Module | None = None
        """For export. Engines join a convolution to the trunk without a change of layout."""

    def forward(self, windows: Tensor) -> Tensor:
        """From unit-power [batch, 2, window] to [batch, outputs, 1, window / stride]."""
        steps = int(windows.shape[2]) // self.stride
        filtered = self._weights() @ self._patches(windows, steps).flatten(1)
        i, q = filtered.reshape(2 * self.filters, -1, steps).split(self.filters)
        # The next filter's output, which may learn to look a symbol earlier.
        other_i, other_q = i.roll(1, dims=0), q.roll(1, dims=0)
        power = i * i + q * q + 1e-4
        # The fourth power, against its own mean, is where a symbol sits on a square constellation.
        square_i, square_q = i * i - q * q, 2 * i * q
        fourth_i = (square_i * square_i - square_q * square_q) / power
        fourth_q = 2 * square_i * square_q / power
        mean_i, mean_q = fourth_i.mean(dim=2, keepdim=True), fourth_q.mean(dim=2, keepdim=True)
        length = (mean_i * mean_i + mean_q * mean_q + 1e-4).sqrt()
        mean_i, mean_q = mean_i / length, mean_q / length
        features = (
            power.sqrt(),
            i * other_i + q * other_q,
            q * other_i - i * other_q,
            fourth_i * mean_i + fourth_q * mean_q,
            fourth_q * mean_i - fourth_i * mean_q,
        )
        channels = FEATURES_PER_FILTER * self.filters
        normed = self.norm(torch.cat(features).reshape(1, channels, -1)).reshape(channels, -1)
        if self.folded_mix:
            return self.folded_mix(normed.reshape(channels, -1, 1, steps).transpose(0, 1))
        mixed = self.mix.weight @ normed + self.mix.bias[:, None]
        maps = mixed.reshape(self.mix.out_features, -1, 1, steps).transpose(0, 1)
        return self.mix_norm(maps.contiguous(memory_format=torch.channels_last))

    @torch.no_grad()
    def fold_norms(self) -> None:
        """In eval mode the norms and the mixing are together one affine map."""
        size = self.mix.in_features
        probes = torch.cat([torch.zeros(1, size), torch.eye(size)])
        images = self.mix_norm(self.mix(self.norm(probes))[..., None, None]).flatten(1)
        self.folded_mix = nn.Conv2d(size, self.mix.out_features, 1).requires_grad_(False)
        weight, bias = self.folded_mix.parameters()
        weight.copy_((images[1:] - images[0]).t()[..., None, None])
        bias.copy_(images[0])
        self.norm = nn.Identity()
        del self.mix, self.mix_norm

    def _patches(self, windows: Tensor, steps: int) -> Tensor:
        """The samples under each tap, in order of hop, I or Q, then place within the hop."""
        hops, padding = self.kernel // self.stride, (self.kernel - self.stride) // 2
        phases = functional.pad(windows, (padding, padding))
        phases = phases.reshape(-1, 2, steps + hops - 1, self.stride).permute(1, 3, 0, 2)
        phases = phases.reshape(2 * self.stride, -1, steps + hops - 1)
        return torch.cat([phases[..., hop : hop + steps] for hop in range(hops)])

    def _weights(self) -> Tensor:
        real, imaginary = self.taps.reshape(2, self.filters, -1, self.stride).unbind()
        parts = [
            torch.stack(pair, 2).flatten(1) for pair in ((real, -imaginary), (imaginary, real))
        ]
        return torch.cat(parts)
