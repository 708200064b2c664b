"""Muon for the convolutions, and Adam for the rest. PyTorch's own Muon takes only matrices.

Muon steps along its momentum made orthogonal, so that rare kinds of signal move the weights as
far as common ones do. See Keller Jordan and others, "Muon", 2024.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, SQUARE_MOMENTUM = 0.95, 0.99
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5
MIN_ROWS = 8
"""A head has fewer, and each of them has a scale of its own."""


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Any], weight_decay: float) -> None:
        """`parameters` may be groups, as for any optimiser."""
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            self._step(group)

    def _step(self, group: dict[str, Any]) -> None:
        for weight in (each for each in group["params"] if each.grad is not None):
            state, gradient = self.state[weight], weight.grad
            momentum = state.setdefault("momentum", gradient.clone()).lerp_(gradient, 1 - MOMENTUM)
            if weight.ndim > 1 and len(weight) >= MIN_ROWS:
                ahead = gradient.lerp(momentum, MOMENTUM).flatten(1)
                # At this scale a step is about as large as Adam's.
                change = 0.2 * max(ahead.shape) ** 0.5 * _orthogonal(ahead).view(weight.shape)
                weight *= 1 - group["lr"] * group["weight_decay"]
            else:
                square = state.setdefault("square", gradient**2)
                change = momentum / (square.lerp_(gradient**2, 1 - SQUARE_MOMENTUM).sqrt() + 1e-8)
            weight -= group["lr"] * change


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    linear, cubic, quintic = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix
