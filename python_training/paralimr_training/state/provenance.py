"""What a model's card says of its making."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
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
    def split(self) -> SplitSettings:
        shares = self.recipe["validation_share"], self.recipe["test_share"]
        return SplitSettings(self.seed, *shares, self.min_snr, self.per_class)
