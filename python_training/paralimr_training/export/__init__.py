"""From a trained network to a model file."""

from dataclasses import asdict, replace

import torch

from paralimr.kinds import Kind
from paralimr.model_card import ModelCard
from paralimr_training.datasets.examples import Examples
from paralimr_training.export.archive import torchscript_archive
from paralimr_training.export.calibration import fit_min_confidence, fit_temperature
from paralimr_training.export.facts import facts_for
from paralimr_training.export.folding import folded_classifier
from paralimr_training.export.graph import onnx_graph
from paralimr_training.export.int8 import quantized
from paralimr_training.export.precision import MAX_ACCURACY_COST, accuracy_cost, rounded_to_float16
from paralimr_training.network.paralimr_network import Network
from paralimr_training.state.learning_state import LearningState
from paralimr_training.state.provenance import Provenance


@torch.no_grad()
def model_archive(
    state: LearningState,
    predictor: Network,
    validation: Examples,
    tuned: bool,
    provenance: Provenance,
    kinds: dict[str, Kind] | None = None,
) -> bytes:
    """The model file. `validation` sets its temperature and precision, and none of it is stored."""
    logits = predictor.logits(validation.windows).cpu()
    temperature = fit_temperature(logits, validation.labels)
    classifier = folded_classifier(predictor)
    reduced = {}
    if not predictor.architecture.own_encoder:  # only of our own layers is it known which bear it
        reduced["int8"] = quantized(classifier, validation.windows)
        reduced["float16"] = rounded_to_float16(classifier)
    costs = {
        name: accuracy_cost(module, validation, logits.argmax(dim=1))
        for name, module in reduced.items()
    }
    on_cpu, on_gpu = (
        name if costs.get(name, 1) <= MAX_ACCURACY_COST else "float32"
        for name in ("int8", "float16")
    )
    kinds = kinds or {}
    card = ModelCard(
        classes=state.classes,
        window=predictor.architecture.window,
        tuning=tuned,
        temperature=temperature,
        min_confidence=fit_min_confidence(logits / temperature, validation.labels) if tuned else 0,
        precision=on_cpu,
        gpu_precision=on_gpu,
        facts=facts_for(state.classes, kinds, provenance),
        kinds=kinds,
        provenance=asdict(replace(provenance, weights=state.weights_digest, accuracy_costs=costs)),
    )
    graph = onnx_graph(reduced.get(on_cpu, classifier), card.window)
    return torchscript_archive(classifier, card, graph)
