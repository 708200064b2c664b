"""The terms of the paper's objective (section 4.3), and distillation of features."""

from torch import Tensor
from torch.nn import functional

# α(e) steps up at epochs 10 and 30 of 80; shorter runs step at the same fractions.
_ALPHA_STEPS = (10 / 80, 30 / 80)
_ALPHA_FIRST_STAGE = (0.0, 0.05, 0.1)
_ALPHA_LATER_STAGES = (0.0, 0.02, 0.5)


def alpha(epoch: int, epochs: int, first_stage: bool) -> float:
    """The weight of reconstruction in `epoch`, counted from 0."""
    level = sum(epoch / epochs >= step for step in _ALPHA_STEPS)
    return (_ALPHA_FIRST_STAGE if first_stage else _ALPHA_LATER_STAGES)[level]


def classification_loss(logits: Tensor, labels: Tensor, log_prior: Tensor) -> Tensor:
    """Cross-entropy. Adding the classes' log shares here keeps them out of the trained logits."""
    return functional.cross_entropy(logits + log_prior, labels)


def reconstruction_loss(reconstructed: Tensor, target: Tensor) -> Tensor:
    """The squared distance between complex samples, averaged over batch and time."""
    return (reconstructed - target).square().sum(dim=1).mean()


def distillation_loss(logits: Tensor, teacher_logits: Tensor, temperature: float) -> Tensor:
    """Cross-entropy between the softened distributions over what the teacher knows."""
    old_logits = logits[tuple(map(slice, teacher_logits.shape))].flatten(1)
    return functional.cross_entropy(
        old_logits / temperature, (teacher_logits.flatten(1) / temperature).softmax(dim=1)
    )


def feature_loss(features: Tensor, teacher_features: Tensor) -> Tensor:
    """How far the features have moved, against how much the teacher's vary."""
    spread = teacher_features.var(dim=0, correction=0).mean()
    return functional.mse_loss(features, teacher_features) / (spread + 1e-6)
