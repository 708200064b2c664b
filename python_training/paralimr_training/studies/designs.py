"""The paper's experiments: what each one varies, and on which data."""

from dataclasses import replace
from typing import Any, NamedTuple

from paralimr_training.recipes import METHODS, Recipe


class Variant(NamedTuple):
    name: str
    recipe: Recipe
    trained_on: str
    """A preset, for which the user's own dataset may stand in."""
    tested_on: str | None = None
    """None for the test split of the same data."""
    method: str = ""
    usual_sizes: tuple[int, ...] = ()
    """Of its stages, on a dataset with just so many classes."""
    is_all_at_once: bool = False


TITLES = {
    "compare": "ParalIMR beside other incremental methods",
    "ablation": "What substitution and reconstruction each add",
    "sensitivity": "Substitution, temperature and distillation weight",
    "channels": "Training on one channel and testing on another",
    "memory": "How few exemplars are enough",
}
DEFAULT_METHODS = {
    "compare": ("finetune", "lwf", "icarl", "paralimr", "joint"),
    "ablation": ("icarl", "ss", "pr", "paralimr"),
    "sensitivity": ("paralimr",),
    "channels": ("icarl", "paralimr"),
    "memory": ("icarl", "ss", "pr", "paralimr"),
}
MEMORY_SIZES = (0, 5, 20, 100, 480)
"""Exemplars a class. The last is the paper's."""
SEVEN_STAGES = (6, 3, 3, 3, 3, 3, 3)
"""For RML2018's 24 classes: the more stages, the more there is to forget."""
CHANNEL_PAIRS = (("combined", "awgn"), ("awgn", "rayleigh"), ("rayleigh", "rician"))
_SWEEPS: dict[str, tuple[Any, ...]] = {
    "substitution_ratio": (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4),
    "substitution": ("discrete", "continuous"),
    "temperature": (2.0, 4.0, 6.0, 10.0),
    "distillation_weight": (0.001, 0.1, 0.5, 1.0),
}


def variants(
    study: str, recipe: Recipe, methods: tuple[str, ...], preset: str, baseline: Recipe | None
) -> list[Variant]:
    chosen = [
        Variant(name, replace(recipe, **METHODS[name]), preset, method=name)
        for name in methods or DEFAULT_METHODS[study]
    ]
    if study == "sensitivity":
        chosen = [
            variant._replace(
                name=f"{variant.name}, {key}={value}".removeprefix("paralimr, "),
                recipe=replace(variant.recipe, **{key: value}),
                method="",
            )
            for variant in chosen
            for key, values in _SWEEPS.items()
            for value in values
        ]
    if study == "memory":
        chosen = [
            variant._replace(
                name=f"{variant.name}, {size} exemplars",
                recipe=replace(variant.recipe, exemplars=size),
                method="",
            )
            for size in MEMORY_SIZES
            for variant in chosen
        ]
    if baseline:
        chosen.append(Variant(f"paper's icarl, {baseline.epochs} epochs", baseline, preset))
    if study == "channels":
        chosen = [
            Variant(f"{source} → {target}: {variant.name}", variant.recipe, source, target)
            for source, target in CHANNEL_PAIRS
            for variant in chosen
        ]
    if study == "memory":
        chosen.append(Variant("all classes at once", recipe, preset, is_all_at_once=True))
        return [variant._replace(usual_sizes=SEVEN_STAGES) for variant in chosen]
    return chosen
