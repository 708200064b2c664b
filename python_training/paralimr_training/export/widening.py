"""A model file with more classes, whose old logits stay the same to the last bit."""

from dataclasses import asdict, replace

import numpy as np
import onnx
from onnx import numpy_helper
from torch import nn

from paralimr import Model
from paralimr.kinds import Kind
from paralimr_training.export.archive import torchscript_archive
from paralimr_training.export.facts import facts_for
from paralimr_training.export.folding import folded_classifier
from paralimr_training.state.learning_state import LearningState
from paralimr_training.state.provenance import Provenance


def widened_archive(
    model: Model, state: LearningState, provenance: Provenance, kinds: dict[str, Kind]
) -> bytes | None:
    """`state` differs from the model's own only in its head's new rows. Exporting it afresh would
    calibrate anew, which moves labels that are near a tie. None if its graph has another head."""
    assert model.graph
    if (graph := _with_head(model.graph, state.network.head)) is None:
        return None
    costs = Provenance.of(model.card).accuracy_costs
    card = replace(
        model.card,
        classes=state.classes,
        facts=facts_for(state.classes, kinds, provenance),
        kinds=kinds,
        provenance=asdict(replace(provenance, weights=state.weights_digest, accuracy_costs=costs)),
    )
    return torchscript_archive(folded_classifier(state.network), card, graph)


def _with_head(graph: bytes, head: nn.Linear) -> bytes | None:
    stored = onnx.load_from_string(graph)
    last, weights = stored.graph.node[-1], {each.name: each for each in stored.graph.initializer}
    if last.op_type != "Gemm" or len(last.input) != 3 or set(last.input[1:]) - set(weights):
        return None
    for name, wider in zip(last.input[1:], (head.weight, head.bias), strict=True):
        old, new = numpy_helper.to_array(weights[name]), wider.detach().cpu().numpy()
        if not np.array_equal(old, new[: len(old)]):
            return None
        weights[name].CopyFrom(numpy_helper.from_array(new, name))
    stored.graph.output[0].type.tensor_type.shape.dim[1].dim_value = head.out_features
    return bytes(stored.SerializeToString())
