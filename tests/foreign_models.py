"""Classifiers as a stranger might write them."""

import torch


class WhichIsLouder(torch.nn.Module):
    def forward(self, windows):
        return 20 * windows.square().mean(dim=2)


class FailsWhenLoud(torch.nn.Module):
    def forward(self, windows):
        if bool(windows.abs().max() > 100):
            raise RuntimeError("too loud")
        return 20 * windows.square().mean(dim=2)
