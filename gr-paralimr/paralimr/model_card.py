"""The JSON entry of a model file: all that is known about a model without running it."""

import json
import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from paralimr.class_facts import ClassFacts, usual_facts
from paralimr.kinds import Kind
from paralimr.labels import NOISE

FORMAT_VERSION = 2
MIN_WINDOW, MAX_WINDOW = 16, 65536
_NO_FACTS = ClassFacts()


class NewerFormatError(ValueError):
    """The file comes from a later release."""


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    classes: tuple[str, ...]
    window: int
    tuning: bool = False
    """Whether the model was trained on the front end's output rather than on raw windows."""
    temperature: float = 1.0
    """Logits are divided by this to give calibrated probabilities."""
    min_confidence: float = 0.0
    """With tuning on, a best guess below this is reported as unknown."""
    precision: str = "float32"
    """Of the graph that the fast CPU engine runs."""
    gpu_precision: str = "float32"
    facts: dict[str, ClassFacts] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.classes or not all(isinstance(name, str) and name for name in self.classes):
            raise ValueError("the labels must be one or more names")
        if len(set(self.classes)) != len(self.classes):
            raise ValueError("a label is listed twice")
        if not isinstance(self.window, int) or not MIN_WINDOW <= self.window <= MAX_WINDOW:
            raise ValueError(f"the window must be {MIN_WINDOW} to {MAX_WINDOW} samples")
        if not (0 < self.temperature < math.inf and 0 <= self.min_confidence <= 1):
            raise ValueError("the calibration is out of range")
        if any(kind.of not in self.classes for kind in self.kinds.values()):
            raise ValueError("a kind is of no class")

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes, and the kinds of them."""
        return tuple(dict.fromkeys((*self.classes, *self.kinds)))

    def facts_of(self, label: str) -> ClassFacts:
        kind = self.kinds.get(label)
        return self.facts.get(kind.of if kind and kind.figures else label, _NO_FACTS)

    @cached_property
    def class_facts(self) -> tuple[ClassFacts, ...]:
        """In the order of `classes`."""
        return tuple(map(self.facts_of, self.classes))

    @cached_property
    def is_noise(self) -> np.ndarray:
        """For each class, as are the next."""
        return np.array(self.classes) == NOISE

    @cached_property
    def is_carrier(self) -> np.ndarray:
        return np.array([facts.is_carrier for facts in self.class_facts])

    @cached_property
    def has_cyclic_prefix(self) -> np.ndarray:
        return np.array([facts.has_cyclic_prefix for facts in self.class_facts])

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}, indent=1)

    @classmethod
    def from_json(cls, text: bytes) -> "ModelCard":
        entries = dict(json.loads(text))
        version = entries.pop("format_version")
        if version > FORMAT_VERSION:
            raise NewerFormatError(
                f"its format is version {version} and this release reads up to {FORMAT_VERSION}"
            )
        classes, facts = tuple(entries["classes"]), dict(entries.get("facts", {}))
        facts = {name: ClassFacts(**each) for name, each in facts.items()}
        return cls(
            **{
                **entries,
                "classes": classes,
                "facts": usual_facts(classes) if version == 1 else facts,
                "kinds": {n: Kind(**each) for n, each in dict(entries.get("kinds", {})).items()},
            }
        )
