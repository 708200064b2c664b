"""New classes' logits, fitted to the features as they are."""

import numpy as np
import torch
from scipy import optimize
from torch import Tensor, nn
from torch.nn import functional

ITERATIONS, WEIGHT_PENALTY = 60, 3e-4


@torch.no_grad()
def prime(head: nn.Linear, old_count: int, features: Tensor, labels: Tensor) -> None:
    """Set the rows of `head` from `old_count` on. Each class counts alike, whatever its size."""
    old_logits = head(features)[:, :old_count]
    class_weights = 1 / torch.bincount(labels, minlength=head.out_features).clamp(min=1)
    shape = head.out_features - old_count, head.in_features + 1

    def as_rows(values: np.ndarray) -> Tensor:
        return torch.tensor(values.reshape(shape), dtype=features.dtype, device=features.device)

    @torch.enable_grad()
    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        rows = as_rows(values).requires_grad_()
        weight, bias = rows[:, :-1], rows[:, -1]
        logits = torch.cat([old_logits, functional.linear(features, weight, bias)], dim=1)
        loss = functional.cross_entropy(logits, labels, class_weights)
        loss = loss + WEIGHT_PENALTY * weight.square().sum()
        return loss.item(), torch.autograd.grad(loss, rows)[0].double().cpu().numpy().ravel()

    # PyTorch's own optimisers take two seconds to import.
    options = {"method": "L-BFGS-B", "jac": True, "options": {"maxiter": ITERATIONS}}
    rows = as_rows(optimize.minimize(loss_and_gradient, np.zeros(shape).ravel(), **options).x)
    head.weight[old_count:], head.bias[old_count:] = rows[:, :-1], rows[:, -1]
