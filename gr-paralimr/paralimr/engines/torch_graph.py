"""A model file's ONNX graph on PyTorch tensors, on any device. No code from the file is run."""

from functools import partial
from typing import Any, NamedTuple

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor

from paralimr.engines.fusion import fused
from paralimr.engines.steps import Step
from paralimr.engines.torch_operators import LIST_INPUTS, OPERATORS, TAKE_NUMBERS, UNCHANGING


class Plan(NamedTuple):
    """For one shape of input."""

    constants: dict[str, Any]
    steps: list[Step]
    result: str
    spent: list[list[str]]
    """For each step, the values that no later one needs."""


class TorchGraph:
    """The first call with a shape works out on the host all that does not depend on the samples.

    Later calls only launch arithmetic, so they can be recorded as a CUDA graph.
    """

    def __init__(self, graph: bytes, device: str, precision: str = "float32") -> None:
        self._graph = onnx.load_from_string(graph).graph
        if unknown := {node.op_type for node in self._graph.node} - {*OPERATORS, *UNCHANGING}:
            raise ValueError(f"its graph needs {', '.join(sorted(unknown))}")
        self._device, self._is_half = torch.device(device), precision == "float16"
        self._input, self._output = self._graph.input[0].name, self._graph.output[0].name
        self._plans: dict[torch.Size, Plan] = {}

    def __call__(self, windows: Tensor) -> Tensor:
        plan = self.plan_for(windows)
        values = {**plan.constants, self._input: windows}
        for step, spent in zip(plan.steps, plan.spent, strict=True):
            step.run(values)
            for name in spent:
                del values[name]
        return values[plan.result].float()

    def plan_for(self, windows: Tensor) -> Plan:
        if windows.shape not in self._plans:
            self._plans[windows.shape] = self._planned(windows)
        return self._plans[windows.shape]

    def _planned(self, windows: Tensor) -> Plan:
        known = {weight.name: _tensor(weight) for weight in self._graph.initializer}
        constants: dict[str, Any] = {}
        varying, steps, originals = {self._input: windows}, [], dict[str, str]()
        for number, node in enumerate(self._graph.node):
            inputs = [originals.get(name, name) for name in node.input]
            if node.op_type in UNCHANGING:
                originals[node.output[0]] = inputs[0]
                continue
            attributes = {entry.name: _attribute(entry) for entry in node.attribute}
            operator, fixed = partial(OPERATORS[node.op_type], **attributes), {}
            is_step = any(name in varying for name in inputs) and node.op_type != "Shape"
            names = [name if name in varying else f"{number}:{name}" for name in inputs]
            for place, name in enumerate(inputs):
                if name not in varying:
                    fixed[names[place]] = self._argument(node, place, known.get(name), is_step)
            step, values = Step(node.op_type, operator, names, list(node.output)), varying | fixed
            step.run(values)
            (varying if is_step else known).update({name: values[name] for name in step.outputs})
            if is_step:
                steps.append(step)
                constants |= fixed
        result = originals.get(self._output, self._output)
        steps = fused(steps, varying | constants, result)
        last_use = {name: number for number, step in enumerate(steps) for name in step.inputs}
        spent: list[list[str]] = [[] for _ in steps]
        for name, number in last_use.items():
            spent[number] += [name] * (name != result)
        return Plan(constants, steps, result, spent)

    def _argument(self, node: Any, place: int, value: Tensor | None, is_step: bool) -> Any:
        """A constant, in the form and the place in which its operator takes it."""
        if value is None or place in LIST_INPUTS.get(node.op_type, ()):
            return value if value is None else value.tolist()
        if not is_step:
            return value
        if node.op_type in TAKE_NUMBERS and value.dtype == torch.float32 and not value.ndim:
            return value.item()
        # Only the trunks' convolutions go to float16: scaling and the views would overflow.
        is_trunk = node.op_type == "Conv" and any(
            entry.name == "kernel_shape" and len(entry.ints) == 2 for entry in node.attribute
        )
        if is_trunk and value.ndim == 4:
            value = value.clone(memory_format=torch.channels_last)
        return value.to(self._device, torch.float16 if self._is_half and is_trunk else value.dtype)


def _attribute(entry: Any) -> Any:
    value = helper.get_attribute_value(entry)
    return _tensor(value) if isinstance(value, onnx.TensorProto) else value


def _tensor(stored: Any) -> Tensor:
    if stored.external_data or stored.data_location:
        raise ValueError("its graph takes weights from another file")
    return torch.from_numpy(numpy_helper.to_array(stored).copy())
