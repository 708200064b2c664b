"""What a model's card says of its making."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from paralimr.model_card import ModelCard
from paralimr_training.datasets.dataset import SplitSettings


@dataclass(frozen=True, kw_only=True)
class Provenance:
    stages: Sequence[Sequence[str]] = ()
    """The classes of every stage so far, those of the models that it came from included."""
    recipe: dict[str, Any] = field(default_factory=dict)
    """The fields of its `Recipe`, as the release that trained it had them."""
    seed: int = 0
    origin: dict[str, Any] = field(default_factory=dict)
    """How its data was made."""
    dataset: str | None = None
    """The fingerprint. A model that was taught from recordings has none."""
    min_snr: float | None = None
    per_class: int | None = None
    base: str | None = None
    """The `weights` of the model that it went on from."""
    earlier_splits: dict[str, Sequence[Any]] = field(default_factory=dict)
    """The `SplitSettings` of each dataset that such models trained on, by its fingerprint."""
    corrected: Sequence[str] = ()
    """Classes that have been given more examples from recordings."""
    processes: int = 1
    weights: str | None = None
    """A digest, which ties the model to its own learning state."""
    accuracy_costs: dict[str, float] = field(default_factory=dict)
    """Of each reduced precision."""

    @classmethod
    def of(cls, card: ModelCard) -> "Provenance":
        names = card.provenance.keys() & {each.name for each in fields(cls)}
        return cls(**{name: card.provenance[name] for name in names})

    @property
    def splits(self) -> dict[str, SplitSettings]:
        """By the fingerprint of each dataset that it has trained on."""
        found = {key: SplitSettings(*each) for key, each in self.earlier_splits.items()}
        if self.dataset:
            found[self.dataset] = split_settings(
                self.recipe, self.seed, self.min_snr, self.per_class
            )
        return found

    def followed_by(self, later: "Provenance") -> "Provenance":
        """Of a model that went on from this one, with the stages that `later` tells of."""
        return replace(
            later,
            stages=[*self.stages, *later.stages],
            base=self.weights,
            earlier_splits={key: list(each) for key, each in self.splits.items()},
            corrected=list(dict.fromkeys((*self.corrected, *later.corrected))),
        )


def split_settings(
    recipe: Mapping[str, Any], seed: int, min_snr: float | None, per_class: int | None
) -> SplitSettings:
    return SplitSettings(seed, recipe["validation_share"], recipe["test_share"], min_snr, per_class)
