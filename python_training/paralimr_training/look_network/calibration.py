"""How much windows and whole looks count for, so that 90% means right nine times in ten."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import optimize, special

from paralimr import Model, thresholds
from paralimr.engines import open_engine
from paralimr.recognition.evidence import probabilities_of
from paralimr.recognition.look_features import features_of
from paralimr.recognition.second_opinion import Weights, fused, in_order_of
from paralimr_training.look_network.network import LookNetwork
from paralimr_training.progress import console, counted
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.synthesis.live.looks import make_look


def fitted_weights(
    network: LookNetwork, model: Model, rng: np.random.Generator, per_class: int
) -> Weights:
    """On fresh transmissions of the classes that `model` has."""
    names = [name for name in CLASSES if name in model.card.classes] * per_class
    engine, classes = open_engine(model, "cpu"), model.card.classes

    def opinions() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for look in (make_look(rng, name) for name in names):
            logits = network(torch.from_numpy(features_of(look)).reshape(1, 2, -1))[0].numpy()
            (windows,) = probabilities_of([look], engine, model.card)
            yield windows, in_order_of(classes, CLASSES, special.softmax(logits))

    seen = list(counted(opinions(), "calibrating", len(names), lambda _: 1))
    places = range(len(names)), [classes.index(name) for name in names]

    def beliefs(weights: Weights) -> np.ndarray:
        logs = [
            np.log(fused(*each, weights) + thresholds.PROBABILITY_FLOOR).mean(axis=0)
            * len(each[0]) ** weights.pooling
            for each in seen
        ]
        return special.softmax(logs, axis=1)

    fit = optimize.minimize(
        lambda values: -np.log(beliefs(Weights(*values))[places]).mean(),
        (0.5, 0.5, 0.3),
        bounds=[(0, 1)] * 3,
    )
    weights = Weights(*fit.x.round(3).tolist())
    for title, each in {
        "windows": Weights(1, 0, 0),
        "looks": Weights(0, 1, 0),
        "both": weights,
    }.items():
        console.print(f"{title}: {np.mean(beliefs(each).argmax(axis=1) == places[1]):.1%} right")
    return weights
