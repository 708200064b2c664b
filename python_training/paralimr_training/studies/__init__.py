"""Studies: many runs and one report. Studies in one folder share their data, runs and stages."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from paralimr import ParalimrError
from paralimr_training.datasets import Dataset, open_dataset
from paralimr_training.datasets.dataset import TEST
from paralimr_training.datasets.radioml import RML2016
from paralimr_training.loop import processes
from paralimr_training.progress import console
from paralimr_training.reports.results import Entry, Results
from paralimr_training.runs import outputs
from paralimr_training.runs.plan import default_min_snr, plan_stages
from paralimr_training.runs.run import Run
from paralimr_training.runs.settings import RunSettings
from paralimr_training.runs.training import reconstructions
from paralimr_training.scoring.stages import scores_of
from paralimr_training.studies.designs import Variant
from paralimr_training.studies.published import table_3
from paralimr_training.studies.shared_runs import finish_together, finished, folder_of
from paralimr_training.synthesis.presets import generate_dataset

GENERATED_PER_CLASS = {"rml2018": 200}
"""1,000 for the other presets, as in the paper."""


@dataclass(frozen=True, kw_only=True)
class Study:
    folder: Path
    seeds: int
    data: Dataset | None = None
    order: str | None = None
    stage_sizes: Sequence[int] | None = None
    min_snr: float | None = None
    per_class: int | None = None
    device: str = "auto"
    jobs: int = 1
    """How many runs are trained at once."""
    is_quick: bool = False

    def conduct(self, title: str, variants: Sequence[Variant]) -> Results:
        """Train whatever the folder still lacks."""
        if self.folder.is_file():
            raise ParalimrError(f"{self.folder} is a file; --out takes a folder")
        device = processes.selected(self.device)
        presets = [name for v in variants for name in (v.trained_on, v.tested_on) if name]
        datasets = {name: self._dataset(name) for name in dict.fromkeys(presets)}
        runs = [self._runs(variant, datasets[variant.trained_on], device) for variant in variants]
        if self.jobs > 1:
            finish_together([run for own in runs for run in own], self.folder / "runs", self.jobs)
        entries = [self._entry(*pair, datasets) for pair in zip(variants, runs, strict=True)]
        bound = entries.pop() if variants[-1].is_all_at_once else None
        data = "; ".join(dataset.description for dataset in datasets.values())
        return Results(title, data, entries, bound, self.is_quick)

    def _dataset(self, preset: str) -> Dataset:
        if self.data:
            return self.data
        per_class = self.per_class or GENERATED_PER_CLASS.get(preset, 1000)
        path = self.folder / "data" / f"{preset}-{per_class}.h5"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            generate_dataset(preset, path, per_class, seed=0)
        return open_dataset(path)

    def _runs(self, variant: Variant, dataset: Dataset, device: torch.device) -> list[Run]:
        """One for each seed."""
        is_usual = len(dataset.classes) == sum(variant.usual_sizes) and not self.order
        sizes = self.stage_sizes or (variant.usual_sizes if is_usual else None)
        plan = plan_stages(dataset, self.order, sizes)
        settings = RunSettings(
            recipe=variant.recipe,
            stages=(sum(plan, ()),) if variant.is_all_at_once else plan,
            min_snr=default_min_snr(dataset) if self.min_snr is None else self.min_snr,
            per_class=self.per_class,
        )
        return [Run(dataset, replace(settings, seed=seed), device) for seed in range(self.seeds)]

    def _entry(self, variant: Variant, runs: list[Run], datasets: dict[str, Dataset]) -> Entry:
        dataset, settings, shared = runs[0].dataset, runs[0].settings, self.folder / "runs"
        entry = Entry(variant.name, {"dataset": dataset.fingerprint, **asdict(settings)}, [])
        if sum(settings.stages, ()) == RML2016.trained and dataset.window == 128:
            is_as_published = tuple(map(len, settings.stages)) == RML2016.stages
            entry.published = table_3(variant.method) if is_as_published else {}
        for run in runs:
            folder = folder_of(run, shared)
            console.print(f"{variant.name}, seed {run.settings.seed}: {folder}")
            stages = finished(run, shared)
            if variant.tested_on:
                stages = _tested_on(datasets[variant.tested_on], run, folder, stages)
            entry.seeds.append(stages)
            entry.reconstructions = entry.reconstructions or reconstructions(run, folder)
        return entry


def _tested_on(
    other: Dataset, run: Run, folder: Path, stages: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    test = run.settings.split(other, run.classes)[TEST]
    states = (outputs.state_after(run, folder, stage + 1) for stage in range(len(stages)))
    return [
        scores
        | scores_of(run.predictor(state), state.classes, test.of_classes(0, len(state.classes)))
        for scores, state in zip(stages, states, strict=True)
    ]
