"""Recipes: every setting of a training run. docs/training.md explains each choice."""

import math
import typing
from dataclasses import dataclass, replace
from typing import Any, Literal

from paralimr import ParalimrError
from paralimr_training.network import architecture
from paralimr_training.network.own_encoder import import_encoder

ENCODERS = ("resnet", "invariant", "spectral")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """No field has a default, so that a new one cannot change a recipe unseen."""

    # Network
    encoder: str
    """One of `ENCODERS`, or your own as package.module:Class."""
    blocks: int
    scaling: Literal["peak", "rms"]
    head: Literal["softmax", "nearest_mean"]
    # Data
    memory_gigabytes: float
    """A stage with more training windows than this streams them from disk in parts."""
    validation_share: float
    test_share: float
    symmetries: bool
    """Random carrier phase, and conjugation and time reversal where a class allows them."""
    rolling: bool
    """Shift three windows in four round by a random number of samples."""
    renoising: bool
    """Make each window anew from a cleaner one of its class, with as much noise as it had."""
    near_miss_share: float
    """This share of the windows is made almost of its class, and must be told from the rest."""
    balance: float
    """0 draws windows evenly and 1 classes evenly; above 0, logits are adjusted for the rest."""
    low_snr_emphasis: float
    """Within a class, the lowest SNR is drawn this much more often; the extra halves every 2 dB."""
    # Optimiser
    optimizer: Literal["sgd", "adamw", "muon"]
    schedule: Literal["step", "cycle"]
    epochs: int
    min_steps: int
    """A small dataset gets more epochs, until each stage has this many batches."""
    batch_size: int
    learning_rate: float
    later_learning_rate: float
    weight_decay: float
    later_weight_decay: float
    mixed_precision: bool
    """bfloat16 where the processor has it."""
    encoder_rate: float
    """After the first stage, the encoder's share of the learning rate."""
    freeze_statistics: bool
    """After the first stage, keep the encoder's batch norm statistics."""
    prime_head: bool
    """Fit new classes' logits to the unchanged features before the stage begins."""
    # Replay and distillation
    joint: bool
    """Start each stage afresh on all the data so far: the bound for the other methods."""
    exemplars: int
    herding: Literal["class", "snr"]
    distillation_weight: float
    temperature: float
    feature_distillation_weight: float
    """Holds the encoder's features near the teacher's. It is halved at 20 exemplars a class, and
    falls further with more, since those hold the features too."""
    # Segment substitution
    substitution: Literal["none", "discrete", "continuous"]
    substitution_ratio: float
    substitution_share: float
    """The share of windows that are altered."""
    # Reconstruction
    reconstruction: Literal["none", "reference", "original", "envelope"]
    """The decoder's target: a high-SNR window of the class, the input before renoising and
    substitution, or that original's magnitude and frequency, which no carrier phase changes."""
    reconstruction_weight: float
    """Multiplies α(e)."""

    def __post_init__(self) -> None:
        if self.encoder not in ENCODERS:
            if ":" not in self.encoder:
                raise ParalimrError(
                    f"encoder must be one of {', '.join(ENCODERS)} or package.module:Class, "
                    f"not {self.encoder!r}"
                )
            import_encoder(self.encoder)
        for name, kind in typing.get_type_hints(Recipe).items():
            value, choices = getattr(self, name), typing.get_args(kind)
            low, high = _RANGES.get(name, (0, math.inf))
            if choices and value not in choices:
                raise ParalimrError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
            if (
                not choices
                and kind is not str
                and not (low <= value <= high and math.isfinite(value))
            ):
                raise ParalimrError(f"{name} must be from {low:g} to {high:g}, not {value}")
        if self.head == "nearest_mean" and not self.exemplars:
            raise ParalimrError(
                "the nearest_mean head needs exemplars, which finetune and lwf lack; "
                "choose others with --method"
            )

    def architecture(self, window: int) -> architecture.Architecture:
        if self.encoder not in ENCODERS:
            return architecture.own(window, self.encoder, self.scaling)
        if self.encoder == "spectral":
            return architecture.spectral(window)
        if self.encoder == "invariant":
            return architecture.invariant(window, self.blocks)
        return architecture.resnet(window, self.blocks, self.scaling)


LATER_ONLY = (
    *("head", "joint", "later_learning_rate", "later_weight_decay", "encoder_rate"),
    *("freeze_statistics", "prime_head", "distillation_weight", "temperature"),
    *("feature_distillation_weight", "exemplars", "herding"),
)
"""Recipes that differ only in these train the same network in their first stage."""
_RANGES: dict[str, tuple[float, float]] = {
    "memory_gigabytes": (1e-6, 1e4),
    "blocks": (1, 32),
    "validation_share": (0.01, 0.4),
    "test_share": (0.01, 0.5),
    "balance": (0, 1),
    "near_miss_share": (0, 0.9),
    "epochs": (1, 100_000),
    "batch_size": (2, 65_536),
    "temperature": (0.01, 100),
    "substitution_ratio": (0, 1),
    "substitution_share": (0, 1),
}


def paper() -> Recipe:
    """The paper's settings, and its authors' code where the paper is silent."""
    return Recipe(
        encoder="resnet",
        blocks=5,
        scaling="peak",
        head="softmax",
        memory_gigabytes=1.5,
        validation_share=0.05,
        test_share=0.25,
        symmetries=False,
        rolling=False,
        renoising=False,
        near_miss_share=0.0,
        balance=0.0,
        low_snr_emphasis=0.0,
        optimizer="sgd",
        schedule="step",
        epochs=80,
        min_steps=0,
        batch_size=128,
        learning_rate=0.1,
        later_learning_rate=0.1,
        weight_decay=5e-4,
        later_weight_decay=2e-4,
        mixed_precision=True,
        encoder_rate=1.0,
        freeze_statistics=False,
        prime_head=False,
        joint=False,
        exemplars=480,
        herding="class",
        distillation_weight=0.5,
        temperature=2.0,
        feature_distillation_weight=0.0,
        substitution="discrete",
        substitution_ratio=1 / 64,
        substitution_share=1.0,
        reconstruction="reference",
        reconstruction_weight=1.0,
    )


def fast() -> Recipe:
    return replace(
        paper(),
        encoder="invariant",
        blocks=1,
        scaling="rms",
        validation_share=0.1,
        test_share=0.2,
        symmetries=True,
        rolling=True,
        renoising=True,
        near_miss_share=0.3,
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
        feature_distillation_weight=6.0,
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
        near_miss_share=0.0,
        feature_distillation_weight=0.0,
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
_UNAIDED = {**_ALONE, "exemplars": 0, "feature_distillation_weight": 0.0}
METHODS: dict[str, dict[str, Any]] = {
    "finetune": {**_UNAIDED, "distillation_weight": 0.0},
    "lwf": _UNAIDED,
    "icarl": _ALONE,
    "ss": {"reconstruction": "none"},
    "pr": {"substitution": "none"},
    "paralimr": {},
    "joint": {"joint": True},
}
"""The paper's methods are its one loop with parts switched off."""


def chosen(
    name: str, method: str = "paralimr", epochs: int | None = None, /, **changes: Any
) -> Recipe:
    """A named recipe, with a method's parts switched off and then any other `changes`."""
    for kind, given, known in (("recipe", name, RECIPES), ("method", method, METHODS)):
        if given not in known:
            raise ParalimrError(f"{kind} must be one of {', '.join(known)}, not {given!r}")
    for key in changes:
        _kind_of(key)
    length: dict[str, Any] = {} if epochs is None else {"epochs": epochs, "min_steps": 0}
    return replace(RECIPES[name](), **METHODS[method] | length | changes)


def parsed(settings: typing.Iterable[str]) -> dict[str, Any]:
    """From KEY=VALUE texts, as typed after --set."""
    changes = {}
    for setting in settings:
        key, equals, text = (part.strip() for part in setting.partition("="))
        key = key.replace("-", "_")
        kind = _kind_of(key if equals else "")
        try:
            changes[key] = _parse(kind, text)
        except (ValueError, KeyError, ZeroDivisionError):
            wanted = {int: "a whole number", float: "a number", bool: "true or false"}[kind]
            raise ParalimrError(f"{key} must be {wanted}, not {text!r}") from None
    return changes


def _kind_of(key: str) -> Any:
    if key not in (kinds := typing.get_type_hints(Recipe)):
        raise ParalimrError(f"a setting is KEY=VALUE, with KEY one of {', '.join(kinds)}")
    return kinds[key]


def _parse(kind: object, text: str) -> Any:
    if kind is bool:
        return {"true": True, "false": False}[text.lower()]
    if kind is float:
        numerator, slash, denominator = text.partition("/")  # the paper writes ratios as 1/64
        return float(numerator) / (float(denominator) if slash else 1)
    return int(text) if kind is int else text
