"""A trial of a user's encoder, so that no run is spent on one that cannot be exported."""

import copy
import hashlib
import re
from pathlib import Path

import numpy as np
import torch

from paralimr import ParalimrError
from paralimr.engines import bare_model, open_engine
from paralimr.errors import cause_line
from paralimr_training.export.folding import folded_classifier
from paralimr_training.export.graph import onnx_graph
from paralimr_training.network.paralimr_network import Network

TOLERANCE = 0.01
"""Of the largest logit. Rounding gives less, and a branch that tracing has fixed gives more."""


def exported_digest(network: Network) -> str:
    """It changes with the encoder's code, which its name does not."""
    name, window = network.architecture.own_encoder, network.architecture.window
    classifier, device = folded_classifier(network), network.head.weight.device
    probe = np.random.default_rng(0).standard_normal((5, 2, window), np.float32)
    try:
        graph = onnx_graph(classifier, window)
        model = bare_model(Path(name), graph, 2 * window, network.head.out_features)
        exported = open_engine(model, "cpu").logits(probe)
    except Exception as error:  # the exporter can raise anything
        raise ParalimrError(
            f"the encoder {name} cannot be exported: {cause_line(error)}"
        ) from error
    own = classifier(torch.from_numpy(probe)).numpy()
    if not np.abs(exported - own).max() <= TOLERANCE * np.abs(own).max():
        raise ParalimrError(
            f"the encoder {name} computes something else once it is exported; it must not branch "
            "on its input, draw random numbers in eval mode, or mix the windows of a batch"
        )
    try:
        copy.deepcopy(network).train()(torch.from_numpy(probe).to(device)).sum().backward()
    except Exception as error:
        raise ParalimrError(f"the encoder {name} cannot be trained: {cause_line(error)}") from error
    layers = re.sub(r" at 0x\w+", "", repr(network.encoder))
    # The graph lacks what acts only in training, such as dropout.
    return hashlib.sha256(graph + layers.encode()).hexdigest()[:32]
