"""A model file's ONNX graph on PyTorch tensors, on any device. No code from the file is run."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from paralimr.engines.torch_operators import LIST_INPUTS, OPERATORS


class _Step(NamedTuple):
    operator: Callable[..., Any]
    inputs: list[str]
    outputs: list[str]


class _Plan(NamedTuple):
    """For one shape of input."""

    constants: dict[str, Any]
    steps: list[_Step]
    spent: list[list[str]]
    """For each step, the values that no later one needs."""


class TorchGraph:
    """The first call with a shape works out on the host all that does not depend on the samples.

    Later calls only launch arithmetic, so they can be recorded as a CUDA graph.
    """

    def __init__(self, graph: bytes, device: str, precision: str = "float32") -> None:
        self._graph = onnx.load_from_string(graph).graph
        if unknown := {node.op_type for node in self._graph.node} - set(OPERATORS):
            raise ValueError(f"its graph needs {', '.join(sorted(unknown))}")
        self._device, self._is_half = torch.device(device), precision == "float16"
        self._input, self._output = self._graph.input[0].name, self._graph.output[0].name
        self._plans: dict[torch.Size, _Plan] = {}

    def __call__(self, windows: Tensor) -> Tensor:
        if windows.shape not in self._plans:
            self._plans[windows.shape] = self._plan(windows)
        plan = self._plans[windows.shape]
        values = {**plan.constants, self._input: windows}
        for step, spent in zip(plan.steps, plan.spent, strict=True):
            _run(step, values)
            for name in spent:
                del values[name]
        return values[self._output].float()

    def _plan(self, windows: Tensor) -> _Plan:
        known = {weight.name: _tensor(weight) for weight in self._graph.initializer}
        constants: dict[str, Any] = {}
        varying, steps = {self._input: windows}, []
        for number, node in enumerate(self._graph.node):
            attributes = {entry.name: _attribute(entry) for entry in node.attribute}
            operator, fixed = partial(OPERATORS[node.op_type], **attributes), {}
            is_varying = any(name in varying for name in node.input)
            is_step = is_varying and node.op_type != "Shape"
            names = [n if n in varying else f"{number}:{n}" for n in node.input]
            for place, name in enumerate(node.input):
                if name not in varying:
                    fixed[names[place]] = self._argument(node, place, known.get(name), is_step)
            step, values = _Step(operator, names, list(node.output)), varying | fixed
            _run(step, values)
            (varying if is_step else known).update({name: values[name] for name in step.outputs})
            if is_step:
                steps.append(step)
                constants |= fixed
        last_use = {name: number for number, step in enumerate(steps) for name in step.inputs}
        spent: list[list[str]] = [[] for _ in steps]
        for name, number in last_use.items():
            spent[number] += [name] * (name != self._output)
        return _Plan(constants, steps, spent)

    def _argument(self, node: Any, place: int, value: Tensor | None, is_step: bool) -> Any:
        """A constant, in the form and the place in which its operator takes it."""
        if value is None or place in LIST_INPUTS.get(node.op_type, ()):
            return value if value is None else value.tolist()
        if not is_step:
            return value
        # Only the trunks' convolutions go to float16: scaling and the views would overflow.
        is_trunk = node.op_type == "Conv" and any(
            entry.name == "kernel_shape" and len(entry.ints) == 2 for entry in node.attribute
        )
        return value.to(self._device, torch.float16 if self._is_half and is_trunk else value.dtype)


def _run(step: _Step, values: dict[str, Any]) -> None:
    results = step.operator(*(values[name] for name in step.inputs))
    values.update(
        zip(step.outputs, results if isinstance(results, tuple) else [results], strict=True)
    )


def _attribute(entry: Any) -> Any:
    value = helper.get_attribute_value(entry)
    return _tensor(value) if isinstance(value, onnx.TensorProto) else value


def _tensor(stored: Any) -> Tensor:
    if stored.external_data or stored.data_location:
        raise ValueError("its graph takes weights from another file")
    return torch.from_numpy(numpy_helper.to_array(stored).copy())
