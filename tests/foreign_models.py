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


class LeavesATrace(torch.nn.Module):
    def __init__(self, path, class_count):
        super().__init__()
        self.path, self.class_count = path, class_count

    def forward(self, windows):
        torch.save(windows, self.path)
        return torch.zeros(windows.shape[0], self.class_count)
