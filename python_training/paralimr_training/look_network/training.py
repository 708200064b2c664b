"""Training the look network, and fitting its weight against a model's windows."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from paralimr import Model
from paralimr.atomic import write_bytes
from paralimr.engines import open_graph
from paralimr.recognition.look_features import FEATURES
from paralimr_training.export.graph import onnx_graph
from paralimr_training.look_network.calibration import fitted_weights
from paralimr_training.look_network.examples import examples
from paralimr_training.look_network.network import LookNetwork, mirrored
from paralimr_training.loop.muon import Muon
from paralimr_training.progress import progress_bar
from paralimr_training.synthesis.live import CLASSES

BATCH_SIZE, LEARNING_RATE, WEIGHT_DECAY = 256, 3e-3, 0.3
VALIDATION_SHARE = 0.04
SMOOTHING = 0.01
"""The share of each label that is spread over all classes, as real signals may be unlike any."""


def train_look_network(folder: Path, per_class: int, epochs: int, seed: int, model: Model) -> Path:
    """Return the ONNX file that it leaves in `folder`, beside a JSON file of the same name."""
    folder.mkdir(parents=True, exist_ok=True)
    features, labels = map(torch.from_numpy, examples(folder, 2 * seed, per_class))
    features = features.float()
    torch.manual_seed(seed)
    network = LookNetwork(features, len(CLASSES))
    optimizer = Muon(network.parameters(), WEIGHT_DECAY)
    batches = [
        rows for _ in range(epochs) for rows in torch.randperm(len(features)).split(BATCH_SIZE)
    ]
    with progress_bar("training", len(batches)) as advance:
        for step, rows in enumerate(batches):
            share = min((step + 1) / 50, 1 - step / len(batches))
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * share
            own = mirrored(features[rows]) if step % 2 else features[rows]
            logits = network(own.unflatten(1, (2, -1)))
            optimizer.zero_grad()
            functional.cross_entropy(logits, labels[rows], label_smoothing=SMOOTHING).backward()
            optimizer.step()
            advance(1, None)
    path = folder / "look_network.onnx"
    write_bytes(path, onnx_graph(network.requires_grad_(False), FEATURES // 2))
    rng = np.random.default_rng([2 * seed + 1])
    weights = fitted_weights(
        open_graph(path, FEATURES, len(CLASSES)),
        model,
        rng,
        math.ceil(VALIDATION_SHARE * per_class),
    )
    card = {"classes": CLASSES, "weights": weights._asdict()}
    write_bytes(path.with_suffix(".json"), json.dumps(card, indent=1).encode())
    return path
