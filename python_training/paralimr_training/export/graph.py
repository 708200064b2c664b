"""The ONNX graph that the fast CPU engine runs."""

import io
import warnings

import torch
from torch import nn


def onnx_graph(classifier: nn.Module, window: int) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter's deprecation
        torch.onnx.export(
            classifier.eval(),
            (torch.ones(2, 2, window),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=["iq"],
            output_names=["logits"],
            dynamic_axes={"iq": {0: "batch"}, "logits": {0: "batch"}},
        )
    return graph.getvalue()
