"""Recipes: every setting of a training run. docs/training.md explains each choice."""

import math
import typing
from dataclasses import dataclass, replace
from typing import Any, Literal

from paralimr import ParalimrError
from paralimr_training.network import architecture


@dataclass(frozen=True, kw_only=True)
class Recipe:
    # Network
    encoder: Literal["resnet", "invariant", "spectral"] = "resnet"
    blocks: int = 5
    scaling: Literal["peak", "rms"] = "peak"
    head: Literal["softmax", "nearest_mean"] = "softmax"
    # Data
    memory_gigabytes: float = 1.5
    """A stage with more training windows than this streams them from disk in parts."""
    validation_share: float = 0.05
    test_share: float = 0.25
    symmetries: bool = False
    """Random carrier phase, and conjugation and time reversal where a class allows them."""
    rolling: bool = False
    """Shift three windows in four round by a random number of samples."""
    renoising: bool = False
    """Make each window anew from a cleaner one of its class, with as much noise as it had."""
    balance: float = 0.0
    """0 draws windows evenly and 1 classes evenly; above 0, logits are adjusted for the rest."""
    low_snr_emphasis: float = 0.0
    """Within a class, the lowest SNR is drawn this much more often; the extra halves every 2 dB."""
    # Optimiser
    optimizer: Literal["sgd", "adamw", "muon"] = "sgd"
    schedule: Literal["step", "cycle"] = "step"
    epochs: int = 80
    min_steps: int = 0
    """A small dataset gets more epochs, until each stage has this many batches."""
    batch_size: int = 128
    learning_rate: float = 0.1
    later_learning_rate: float = 0.1
    weight_decay: float = 5e-4
    later_weight_decay: float = 2e-4
    mixed_precision: bool = True
    """bfloat16 where the processor has it."""
    encoder_rate: float = 1.0
    """After the first stage, the encoder's share of the learning rate."""
    freeze_statistics: bool = False
    """After the first stage, keep the encoder's batch norm statistics."""
    prime_head: bool = False
    """Fit new classes' logits to the unchanged features before the stage begins."""
    # Replay and distillation
    joint: bool = False
    """Start each stage afresh on all the data so far: the bound for the other methods."""
    exemplars: int = 480
    herding: Literal["class", "snr"] = "class"
    distillation_weight: float = 0.5
    temperature: float = 2.0
    # Segment substitution
    substitution: Literal["none", "discrete", "continuous"] = "discrete"
    substitution_ratio: float = 1 / 64
    substitution_share: float = 1.0
    """The share of windows that are altered."""
    # Reconstruction
    reconstruction: Literal["none", "reference", "original", "envelope"] = "reference"
    """The decoder's target: a high-SNR window of the class, the input before renoising and
    substitution, or that original's magnitude and frequency, which no carrier phase changes."""
    reconstruction_weight: float = 1.0
    """Multiplies α(e)."""

    def __post_init__(self) -> None:
        for name, kind in typing.get_type_hints(Recipe).items():
            value, choices = getattr(self, name), typing.get_args(kind)
            low, high = _RANGES.get(name, (0, math.inf))
            if choices and value not in choices:
                raise ParalimrError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
            if not choices and not (low <= value <= high and math.isfinite(value)):
                raise ParalimrError(f"{name} must be from {low:g} to {high:g}, not {value}")
        if self.head == "nearest_mean" and not self.exemplars:
            raise ParalimrError(
                "the nearest_mean head needs exemplars, which finetune and lwf lack; "
                "choose others with --method"
            )

    def architecture(self, window: int) -> architecture.Architecture:
        if self.encoder == "spectral":
            return architecture.spectral(window)
        if self.encoder == "invariant":
            return architecture.invariant(window, self.blocks)
        return architecture.resnet(window, self.blocks, self.scaling)


LATER_ONLY = (
    *("head", "joint", "later_learning_rate", "later_weight_decay", "encoder_rate"),
    *("freeze_statistics", "prime_head", "distillation_weight", "temperature"),
)
"""Recipes that differ only in these train the same first stage."""
_RANGES: dict[str, tuple[float, float]] = {
    "memory_gigabytes": (1e-6, 1e4),
    "blocks": (1, 32),
    "validation_share": (0.01, 0.4),
    "test_share": (0.01, 0.5),
    "balance": (0, 1),
    "epochs": (1, 100_000),
    "batch_size": (2, 65_536),
    "temperature": (0.01, 100),
    "substitution_ratio": (0, 1),
    "substitution_share": (0, 1),
}


def paper() -> Recipe:
    """The paper's settings, and its authors' code where the paper is silent."""
    return Recipe()


def fast() -> Recipe:
    return Recipe(
        encoder="invariant",
        blocks=1,
        scaling="rms",
        validation_share=0.1,
        test_share=0.2,
        symmetries=True,
        rolling=True,
        renoising=True,
        balance=0.5,
        low_snr_emphasis=2.0,
        herding="snr",
        optimizer="adamw",
        schedule="cycle",
        epochs=24,
        min_steps=2000,
        learning_rate=0.012,
        later_learning_rate=0.01,
        weight_decay=0.05,
        later_weight_decay=0.05,
        substitution_share=0.25,
        reconstruction="envelope",
    )


def live() -> Recipe:
    """For windows that came through the front end."""
    return replace(
        fast(),
        encoder="spectral",
        rolling=False,
        renoising=False,
        low_snr_emphasis=0.0,
        herding="class",
        reconstruction="original",
        epochs=8,
        learning_rate=3e-3,
        later_learning_rate=1e-3,
        substitution="continuous",
        substitution_ratio=1 / 32,
    )


def learn() -> Recipe:
    """A short, gentle stage on top of a finished model."""
    return replace(
        live(),
        epochs=2,
        min_steps=300,
        batch_size=64,
        later_learning_rate=2e-3,
        later_weight_decay=0.0,
        encoder_rate=0.1,
        freeze_statistics=True,
        prime_head=True,
        distillation_weight=4.0,
        reconstruction_weight=0.1,
    )


RECIPES = {"fast": fast, "learn": learn, "live": live, "paper": paper}


_ALONE = {"substitution": "none", "reconstruction": "none"}
METHODS: dict[str, dict[str, Any]] = {
    "finetune": {**_ALONE, "exemplars": 0, "distillation_weight": 0.0},
    "lwf": {**_ALONE, "exemplars": 0},
    "icarl": _ALONE,
    "ss": {"reconstruction": "none"},
    "pr": {"substitution": "none"},
    "paralimr": {},
    "joint": {"joint": True},
}
"""The paper's methods are its one loop with parts switched off."""


def chosen(
    name: str, method: str, epochs: int | None, settings: typing.Iterable[str] = ()
) -> Recipe:
    """The recipe that the command line's options describe."""
    recipe = replace(RECIPES[name](), **METHODS[method])
    if epochs is not None:
        recipe = replace(recipe, epochs=epochs, min_steps=0)
    return with_settings(recipe, settings)


def with_settings(recipe: Recipe, settings: typing.Iterable[str]) -> Recipe:
    """Apply KEY=VALUE texts, as typed after --set."""
    kinds = typing.get_type_hints(Recipe)
    changes = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        if not equals or key not in kinds:
            raise ParalimrError(f"--set takes KEY=VALUE, with KEY one of {', '.join(kinds)}")
        try:
            changes[key] = _parse(kinds[key], text)
        except (ValueError, KeyError, ZeroDivisionError):
            wanted = {int: "a whole number", float: "a number", bool: "true or false"}[kinds[key]]
            raise ParalimrError(f"{key} must be {wanted}, not {text!r}") from None
    return replace(recipe, **changes)


def _parse(kind: object, text: str) -> Any:
    if kind is bool:
        return {"true": True, "false": False}[text.lower()]
    if kind is float:
        numerator, slash, denominator = text.partition("/")  # the paper writes ratios as 1/64
        return float(numerator) / (float(denominator) if slash else 1)
    return int(text) if kind is int else text
