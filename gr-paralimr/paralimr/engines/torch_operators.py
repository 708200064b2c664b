"""The ONNX operators that our exporter writes, in PyTorch. They do arithmetic and nothing else.

Each takes its inputs in order and its attributes by name. Inputs that are shapes, axes or counts
come as Python lists, so that nothing waits on a GPU to learn them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

Integers = Sequence[int]
DTYPES = {1: torch.float32, 6: torch.int32, 7: torch.int64, 9: torch.bool, 11: torch.float64}
LIST_INPUTS = {
    **dict.fromkeys(("Reshape", "Squeeze", "Unsqueeze", "Split", "ReduceSum", "Expand"), (1,)),
    "Slice": (1, 2, 3, 4),
    "Pad": (1, 2),
    "Clip": (1, 2),
    "ConstantOfShape": (0,),
}
TAKE_NUMBERS = ("Add", "Div", "Mul", "Sub")
"""These get a single float as a Python number, which a fused kernel can hold."""
UNCHANGING = ("Identity", "QuantizeLinear", "DequantizeLinear")
"""An int8 graph keeps its float weights, and only marks where the CPU engine may round."""


def laid_out_as(weight: Tensor, maps: Tensor) -> Tensor:
    """With channels last, as a GPU's matrix units take them."""
    layout = torch.channels_last if weight.ndim == 4 else torch.preserve_format
    return maps.to(weight.dtype, memory_format=layout)


def _convolve(
    maps: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    strides: Integers,
    pads: Integers,
    dilations: Integers,
    group: int,
    kernel_shape: Integers,
) -> Tensor:
    rank = len(kernel_shape)
    if pads[:rank] != pads[rank:]:
        raise ValueError("a convolution is padded unevenly")
    convolve = {1: functional.conv1d, 2: functional.conv2d}[rank]
    maps = laid_out_as(weight, maps)
    return convolve(maps, weight, bias, strides, pads[:rank], dilations, group)


def _max_pool(
    maps: Tensor,
    *,
    kernel_shape: Integers,
    pads: Integers,
    strides: Integers,
    dilations: Integers = (1,),
    ceil_mode: int = 0,
) -> Tensor:
    pool: Any = {1: functional.max_pool1d, 2: functional.max_pool2d}[len(kernel_shape)]
    return pool(maps, kernel_shape, strides, pads[: len(kernel_shape)], dilations, bool(ceil_mode))


def _gemm(
    left: Tensor,
    right: Tensor,
    bias: Tensor | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    left, right = (left.T if transA else left).float(), right.T if transB else right
    if bias is None:
        return alpha * left @ right
    return torch.addmm(bias, left, right, beta=beta, alpha=alpha)


def _slice(
    values: Tensor,
    starts: Integers,
    ends: Integers,
    axes: Integers | None = None,
    steps: Integers | None = None,
) -> Tensor:
    for number, axis in enumerate(axes or range(len(starts))):
        wanted = slice(starts[number], ends[number], steps[number] if steps else 1)
        kept, before = range(values.shape[axis])[wanted], (slice(None),) * (axis % values.ndim)
        rising = kept if kept.step > 0 else kept[::-1]
        values = values[(*before, slice(rising.start, rising.stop, rising.step))]
        values = values if kept.step > 0 else values.flip(axis)
    return values


def _pad(values: Tensor, pads: Integers, value: Any = None, *, mode: bytes = b"constant") -> Tensor:
    pairs = list(zip(pads[: values.ndim], pads[values.ndim :], strict=True))
    sizes = [size for pair in reversed(pairs) for size in pair]
    return functional.pad(values, sizes, mode.decode(), value)


def _unsqueeze(values: Tensor, axes: Integers) -> Tensor:
    for axis in sorted(axis % (values.ndim + len(axes)) for axis in axes):
        values = values.unsqueeze(axis)
    return values


def _gather(values: Tensor, indices: Tensor, *, axis: int = 0) -> Tensor:
    index: list[Any] = [*[slice(None)] * (axis % values.ndim), indices]
    return values[tuple(index)]


def _divide(left: Any, right: Any) -> Tensor:
    is_whole = not torch.result_type(left, right).is_floating_point
    return torch.div(left, right, rounding_mode="trunc" if is_whole else None)


def _reduction(reduce: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def reduced(values: Tensor, axes: Integers = (), *, keepdims: int = 1) -> Tensor:
        return reduce(values, dim=tuple(axes or range(values.ndim)), keepdim=bool(keepdims))

    return reduced


OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": torch.abs,
    "Add": torch.add,
    "Cast": lambda values, *, to: values.to(DTYPES[to]),
    "Clip": torch.clamp,
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Constant": lambda *, value: value,
    "ConstantOfShape": lambda shape, *, value: value.reshape(()).expand(shape),
    "Conv": _convolve,
    "Div": _divide,
    "Equal": torch.eq,
    "Erf": torch.erf,
    "Expand": lambda values, shape: values.expand(torch.broadcast_shapes(values.shape, shape)),
    "Flatten": lambda values, *, axis=1: values.reshape(math.prod(values.shape[:axis]), -1),
    "Gather": _gather,
    "Gemm": _gemm,
    "Greater": torch.gt,
    "Log": torch.log,
    "MatMul": lambda left, right: left.float() @ right.float(),
    "Max": torch.maximum,
    "MaxPool": _max_pool,
    "Mul": torch.mul,
    "Neg": torch.neg,
    "Pad": _pad,
    "ReduceL2": _reduction(torch.linalg.vector_norm),
    "ReduceMax": _reduction(torch.amax),
    "ReduceMean": _reduction(lambda values, **how: values.mean(**how, dtype=torch.float32)),
    "ReduceSum": _reduction(torch.sum),
    "Relu": torch.relu,
    "Reshape": lambda values, shape, *, allowzero=0: values.reshape(
        [size or values.shape[axis] for axis, size in enumerate(shape)]
    ),
    "Shape": lambda values: torch.tensor(values.shape),
    "Slice": _slice,
    "Split": lambda values, sizes, *, axis=0: values.split(sizes, axis),
    "Sqrt": torch.sqrt,
    "Squeeze": lambda values, axes: values.squeeze(tuple(axes)),
    "Sub": torch.sub,
    "Transpose": lambda values, *, perm: values.permute(perm),
    "Unsqueeze": _unsqueeze,
    "Where": torch.where,
}
