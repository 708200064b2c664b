"""Fewer passes over a GPU's memory, which is what a network this small waits for.

The fused steps also run on CPU tensors, as the plain steps that they stand for.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.cuda import jiterator

from paralimr.engines.steps import Step, readers_in
from paralimr.engines.torch_operators import laid_out_as

FORMULAS = {
    "Abs": "fabsf({0})",
    "Add": "{0} + {1}",
    "Clip": "{0} < {1} ? {1} : {0} > {2} ? {2} : {0}",
    "Div": "{0} / {1}",
    "Log": "logf({0})",
    "Max": "fmaxf({0}, {1})",
    "Mul": "{0} * {1}",
    "Neg": "-{0}",
    "Sqrt": "sqrtf({0})",
    "Sub": "{0} - {1}",
}
MAX_TENSORS = 8
"""A kernel that PyTorch compiles takes no more than this many, and gives no more."""
CHANNEL_MULTIPLE = 8
"""cuDNN's fused float16 kernels read channels in groups of this many."""
FLOAT_LIMIT = torch.finfo(torch.float32).max


def fused(steps: list[Step], values: dict[str, Any], result: str) -> list[Step]:
    """`values` are the constants, and all that `steps` made in one run."""
    steps = list(_with_activations(steps, values))
    return list(_with_formulas(steps, values, result))


def _with_activations(steps: list[Step], values: dict[str, Any]) -> Iterator[Step]:
    """A convolution takes in the ReLU after it, and a residual sum between the two."""
    readers, makers = readers_in(steps), {step.outputs[0]: step for step in steps}

    def only_maker(name: str, kind: str) -> Step | None:
        maker = makers.get(name)
        return maker if maker and maker.kind == kind and len(readers[name]) == 1 else None

    replacements: dict[str, Step | None] = {}
    for relu in (step for step in steps if step.kind == "Relu"):
        total = only_maker(relu.inputs[0], "Add")
        first, *residual = (total or relu).inputs
        convolution = only_maker(first, "Conv")
        if convolution and _is_fusable(convolution, [values[n] for n in residual], values):
            operator = partial(_rectified_convolution, convolution.operator)
            inputs = convolution.inputs + residual
            replacements |= {step.outputs[0]: None for step in (convolution, total) if step}
            replacements[relu.outputs[0]] = Step("ConvRelu", operator, inputs, relu.outputs)
    return filter(None, (replacements.get(step.outputs[0], step) for step in steps))


def _is_fusable(convolution: Step, residual: list[Tensor], values: dict[str, Any]) -> bool:
    _, weight, *bias = (values[name] for name in convolution.inputs)
    maps = values[convolution.outputs[0]]
    is_like = all(each.shape == maps.shape for each in residual)
    is_whole = not any(size % CHANNEL_MULTIPLE for size in weight.shape[:2])
    return weight.dtype == torch.float16 and bool(bias) and is_whole and is_like


def _rectified_convolution(
    convolve: Any, maps: Tensor, weight: Tensor, bias: Tensor, residual: Tensor | None = None
) -> Tensor:
    if not maps.is_cuda:
        return (convolve(maps, weight, bias) + (0 if residual is None else residual)).relu()
    how, maps = convolve.keywords, laid_out_as(weight, maps)
    shape = how["strides"], how["pads"][:2], how["dilations"], how["group"]
    if residual is None:
        return torch.cudnn_convolution_relu(maps, weight, bias, *shape)
    return torch.cudnn_convolution_add_relu(
        maps, weight, laid_out_as(weight, residual), 1, bias, *shape
    )


def _with_formulas(steps: list[Step], values: dict[str, Any], result: str) -> Iterator[Step]:
    """Each run of float32 arithmetic on one shape becomes one kernel."""
    readers = readers_in(steps)

    def ends_of(run: list[Step]) -> tuple[list[str], list[str]]:
        made = [step.outputs[0] for step in run]
        taken = dict.fromkeys(name for step in run for name in step.inputs if name not in made)
        kept = [
            name
            for name in made
            if name == result or any(other.outputs[0] not in made for other in readers[name])
        ]
        return [name for name in taken if _literal(values[name]) is None], kept

    def closed(run: list[Step]) -> Iterator[Step]:
        if len(run) > 1:
            inputs, outputs = ends_of(run)
            yield Step("Formula", _Formula(run, inputs, outputs, values), inputs, outputs)
        else:
            yield from run

    run: list[Step] = []
    for step in steps:
        is_formula = _is_formula(step, values)
        if run and is_formula:
            is_like = values[step.outputs[0]].shape == values[run[0].outputs[0]].shape
            if is_like and max(map(len, ends_of([*run, step]))) <= MAX_TENSORS:
                run.append(step)
                continue
        if is_formula or any(each.outputs[0] in step.inputs for each in run):
            yield from closed(run)
            run = []
        if is_formula:
            run = [step]
        else:  # it needs nothing of the open run, so it goes ahead of it
            yield step
    yield from closed(run)


def _is_formula(step: Step, values: dict[str, Any]) -> bool:
    return step.kind in FORMULAS and all(
        value is None or _literal(value) or getattr(value, "dtype", None) == torch.float32
        for value in (values[name] for name in step.inputs)
    )


def _literal(value: Any) -> str | None:
    """Only plain numbers get into a kernel's source, and nothing else from the model file."""
    if value is None:
        return ""
    return f"float({value!r})" if isinstance(value, float) and math.isfinite(value) else None


class _Formula:
    def __init__(
        self, steps: list[Step], inputs: list[str], outputs: list[str], values: dict[str, Any]
    ) -> None:
        self._steps, self._inputs, self._outputs = steps, inputs, outputs
        taken = (name for step in steps for name in step.inputs)
        self._numbers = {n: values[n] for n in taken if _literal(values[n]) is not None}
        terms = {name: _literal(number) for name, number in self._numbers.items()}
        terms |= {name: f"in{place}" for place, name in enumerate(inputs)}
        lines = []
        for place, step in enumerate(steps):
            given = [terms[name] for name in step.inputs]
            if step.kind == "Clip":  # either bound may be left out
                value, low, high = [*given, "", ""][:3]
                given = [value, low or _literal(-FLOAT_LIMIT), high or _literal(FLOAT_LIMIT)]
            lines.append(f"T value{place} = {FORMULAS[step.kind].format(*given)};")
            terms[step.outputs[0]] = f"value{place}"
        lines += [f"out{place} = {terms[name]};" for place, name in enumerate(outputs)]
        parameters = [f"T in{place}" for place in range(len(inputs))]
        parameters += [f"T& out{place}" for place in range(len(outputs))]
        self.source = (
            f"template <typename T> void formula({', '.join(parameters)}) {{ {' '.join(lines)} }}"
        )
        self._kernel: Callable[..., Any] = jiterator._create_multi_output_jit_fn(
            self.source, len(outputs)
        )

    def __call__(self, *tensors: Tensor) -> Any:
        if tensors[0].is_cuda:
            return self._kernel(*tensors)
        values = self._numbers | dict(zip(self._inputs, tensors, strict=True))
        for step in self._steps:
            step.run(values)
        return [values[name] for name in self._outputs]
