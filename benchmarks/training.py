"""Windows a second while training the paper's network: our loop beside a plain one.

python benchmarks/training.py [--device cpu|cuda]

The plain loop is float32 Conv1d layers with a DataLoader, at the better of 0 and 2 workers. Both
run the first stage's substitution, classification and reconstruction in batches of 128.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from paralimr_training import recipes
from paralimr_training.datasets.examples import Examples
from paralimr_training.loop.stage import add_stage
from paralimr_training.network.paralimr_network import Network
from paralimr_training.state.learning_state import LearningState
from paralimr_training.synthesis import rml2016

EPOCHS = 4


def normed(layer):
    return nn.Sequential(layer, nn.BatchNorm1d(layer.out_channels))


class PlainBlock(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.first = normed(nn.Conv1d(inputs, outputs, 3, stride, 1, bias=False))
        self.second = normed(nn.Conv1d(outputs, outputs, 3, 1, 1, bias=False))
        self.shortcut = nn.Identity()
        if stride > 1:
            self.shortcut = normed(nn.Conv1d(inputs, outputs, 1, stride, bias=False))

    def forward(self, maps):
        return (self.second(self.first(maps).relu()) + self.shortcut(maps)).relu()


class PlainNetwork(nn.Module):
    def __init__(self, class_count):
        super().__init__()
        self.stem = normed(nn.Conv1d(2, 16, 3, 1, 1, bias=False))
        self.stages = nn.ModuleList(
            nn.Sequential(PlainBlock(before, width), *(PlainBlock(width, width) for _ in range(4)))
            for before, width in ((16, 16), (16, 32), (32, 64))
        )
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(64, class_count))
        self.up = nn.ModuleList(
            normed(nn.ConvTranspose1d(width, width // 2, 4, 2, 1, bias=False)) for width in (64, 32)
        )
        self.skip = nn.Parameter(torch.tensor(0.5))
        self.output = nn.Conv1d(16, 2, 4, padding=2)

    def forward(self, windows):
        middle = self.stages[1](self.stages[0](self.stem(windows).relu()))
        last = self.stages[2](middle)
        decoded = self.up[1](self.up[0](last).relu() + self.skip * middle).relu()
        return self.head(last.mean(dim=2)), self.output(decoded)[..., 1:].tanh()


class PlainWindows(torch.utils.data.Dataset):
    def __init__(self, examples):
        windows, self.labels, self.snrs = (column.numpy() for column in examples)
        self.windows = windows / np.abs(windows).max(axis=(1, 2), keepdims=True)
        self.donors = {
            (label, snr): np.flatnonzero((self.labels == label) & (self.snrs <= snr))
            for label, snr in set(zip(self.labels, self.snrs, strict=True))
        }
        self.rng = np.random.default_rng(0)

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, row):
        label, window = self.labels[row], self.windows[row].copy()
        donors, places = self.donors[label, self.snrs[row]], self.rng.integers(128, size=2)
        window[:, places] = self.windows[donors[self.rng.integers(len(donors))]][:, places]
        return window, self.windows[self.donors[label, 18][-1 - self.rng.integers(10)]], label


def plain_seconds(examples, class_count, device, workers):
    network = PlainNetwork(class_count).to(device)
    optimizer = torch.optim.SGD(network.parameters(), 0.01, 0.9, weight_decay=5e-4)
    loader = torch.utils.data.DataLoader(
        PlainWindows(examples),
        batch_size=128,
        shuffle=True,
        drop_last=True,
        num_workers=workers,
        persistent_workers=workers > 0,
    )
    seconds = []
    for _ in range(EPOCHS):
        start = time.perf_counter()
        for batch in loader:
            windows, references, labels = (column.to(device) for column in batch)
            logits, decoded = network(windows)
            loss = functional.cross_entropy(logits, labels)
            loss = loss + 0.1 * functional.mse_loss(decoded, references)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        loss.item()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def our_seconds(examples, classes, device):
    recipe, seconds = replace(recipes.paper(), epochs=EPOCHS, exemplars=0), []
    network = Network(recipe.architecture(128), len(classes)).to(device)
    add_stage(
        LearningState.untrained(network),
        classes,
        examples,
        Examples.empty(128),
        Examples.empty(128),
        recipe,
        seed=0,
        stage=1,
        title="ours",
        on_epoch=lambda _, figures: seconds.append(figures["seconds"]),
    )
    return min(seconds)


def compare(device):
    per_class = 64 if device == "cpu" else 128
    blocks = rml2016.blocks(per_class, 0, range(-4, 20, 2))
    examples = Examples.from_blocks(blocks, 128)
    count = len(examples.labels)
    plain = count / min(plain_seconds(examples, 11, device, workers) for workers in (0, 2))
    ours = count / our_seconds(examples, rml2016.CLASSES, device)
    print(f"training, windows/s: plain {plain:,.0f}, ours {ours:,.0f}, {ours / plain:.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    compare(parser.parse_args().device)
