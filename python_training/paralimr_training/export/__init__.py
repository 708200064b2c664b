"""From a trained network to a model file."""

from typing import Any

import torch

from paralimr.model_card import ModelCard
from paralimr_training.examples import Examples
from paralimr_training.export.archive import torchscript_archive
from paralimr_training.export.calibration import fit_min_confidence, fit_temperature
from paralimr_training.export.folding import folded_classifier
from paralimr_training.export.graph import onnx_graph
from paralimr_training.export.int8 import int8_if_accurate
from paralimr_training.learning_state import LearningState


def export_model(
    state: LearningState, validation: Examples, tuned: bool, provenance: dict[str, Any]
) -> bytes:
    """The model file. `validation` sets its temperature and precision, and none of it is stored."""
    window = state.network.architecture.window
    logits = state.network.logits(validation.windows).cpu()
    temperature = fit_temperature(logits, validation.labels)
    classifier = folded_classifier(state.network)
    with torch.no_grad():
        int8, cost = int8_if_accurate(classifier, validation, logits.argmax(dim=1))
        card = ModelCard(
            classes=state.classes,
            window=window,
            tuning=tuned,
            temperature=temperature,
            min_confidence=fit_min_confidence(logits / temperature, validation.labels)
            if tuned
            else 0.0,
            precision="float32" if int8 is None else "int8",
            provenance={**provenance, "weights": state.weights_digest, "int8_accuracy_cost": cost},
        )
        graph = onnx_graph(classifier if int8 is None else int8, window)
        return torchscript_archive(classifier, card, graph)
