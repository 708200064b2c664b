"""What a report is about, and the paper's measures of it. Each measure has a value per seed."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from paralimr_training.reports.reconstructions import Reconstruction


@dataclass
class Entry:
    """One method or setting. Stages count from 0."""

    name: str
    settings: dict[str, Any]
    seeds: list[list[dict[str, Any]]]
    """For each seed, each stage's scores."""
    reconstructions: list[Reconstruction] = field(default_factory=list)
    published: dict[str, list[float]] = field(default_factory=dict)
    """The paper's accuracy after each stage, by SNR."""

    @property
    def stage_count(self) -> int:
        return len(self.seeds[0])

    @cached_property
    def snrs(self) -> list[str]:
        return list(self.seeds[0][-1]["confusion"])

    def classes(self, stage: int) -> list[str]:
        return list(self.seeds[0][stage]["classes"])

    def confusion(self, stage: int, snr: str | None = None) -> np.ndarray:
        """[seed, true class, chosen class], at one SNR or at all."""
        nothing = np.zeros((len(self.classes(stage)),) * 2, int)
        by_snr = [stages[stage]["confusion"] for stages in self.seeds]
        return np.array(
            [sum((own[key] for key in own if snr in (None, key)), nothing) for own in by_snr]
        )

    def accuracy(self, stage: int, snr: str | None = None, of: int | None = None) -> np.ndarray:
        """Equation 3 or, on only the classes that stage `of` brought, equation 2."""
        own = slice(None)
        if of is not None:
            own = slice(len(self.classes(of - 1)) if of else 0, len(self.classes(of)))
        counts = self.confusion(stage, snr)
        right, total = counts.diagonal(axis1=1, axis2=2), counts.sum(axis=2)
        with np.errstate(invalid="ignore"):  # a stage's classes may lack an SNR
            return right[:, own].sum(axis=1) / total[:, own].sum(axis=1)

    def forgetting(self) -> np.ndarray:
        """How far each earlier stage's classes end below their best, on average."""
        last = self.stage_count - 1
        drops = [
            np.max([self.accuracy(stage, of=of) for stage in range(of, last)], axis=0)
            - self.accuracy(last, of=of)
            for of in range(last)
        ]
        return np.mean(drops, axis=0) if drops else np.zeros(len(self.seeds))

    def validation_accuracy(self) -> np.ndarray:
        return np.array([stages[-1]["validation"]["accuracy"] for stages in self.seeds])

    def seconds(self) -> np.ndarray:
        return np.array([sum(stage["seconds"] for stage in stages) for stages in self.seeds])


class Results(NamedTuple):
    title: str
    data: str
    """What it was trained and tested on."""
    entries: list[Entry]
    bound: Entry | None = None
    """All classes at once, in one stage, where a study has that to compare with."""
    is_quick: bool = False

    @property
    def digest(self) -> str:
        """In a report's name, this keeps one study from overwriting a different one."""
        return short_digest([(e.name, e.settings, len(e.seeds)) for e in self.entries])[:6]


def short_digest(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]


def mean_and_deviation(values: np.ndarray) -> tuple[float, float | None]:
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else None
