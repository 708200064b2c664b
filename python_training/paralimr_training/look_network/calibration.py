"""How much windows and whole looks count for, so that 90% means right nine times in ten."""

from collections.abc import Iterator

import numpy as np
from scipy import optimize, special

from paralimr import Model, thresholds
from paralimr.engines import Engine, open_engine
from paralimr.recognition.evidence import probabilities_of
from paralimr.recognition.second_opinion import Weights, fused, needs_opinion, opinion_of
from paralimr_training.progress import console, counted
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.synthesis.live.looks import make_look


def fitted_weights(
    network: Engine, model: Model, rng: np.random.Generator, per_class: int
) -> Weights:
    """On fresh transmissions of the classes that `model` has."""
    names = [name for name in CLASSES if name in model.card.classes] * per_class
    engine, classes = open_engine(model, "cpu"), model.card.classes

    def opinions() -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
        for look in (make_look(rng, name) for name in names):
            (windows,) = probabilities_of([look], engine, model.card)
            is_asked = needs_opinion(look, windows, model.card)
            yield windows, opinion_of(look, network, classes, CLASSES) if is_asked else None

    seen = list(counted(opinions(), "calibrating", len(names), lambda _: 1))
    places = range(len(names)), [classes.index(name) for name in names]

    def beliefs(weights: Weights) -> np.ndarray:
        weighed = (
            own if opinion is None else fused(own, opinion, weights) for own, opinion in seen
        )
        logs = [
            np.log(own + thresholds.PROBABILITY_FLOOR).mean(axis=0) * len(own) ** weights.pooling
            for own in weighed
        ]
        return special.softmax(logs, axis=1)

    fit = optimize.minimize(
        lambda values: -np.log(beliefs(Weights(*values))[places]).mean(),
        (0.5, 0.3),
        bounds=[(0, 1)] * 2,
    )
    weights = Weights(*fit.x.round(3).tolist())
    found = beliefs(weights)
    is_right, is_sure = found.argmax(axis=1) == places[1], found.max(axis=1) >= 0.9
    console.print(
        f"of {len(names):,} held-out looks, {is_right.mean():.1%} are right, and "
        f"{np.mean(is_sure & ~is_right):.1%} wrong at 90% confidence"
    )
    return weights
