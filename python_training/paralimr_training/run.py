"""A class-incremental run: stage after stage, each leaving a model, its state and its accuracy."""

import copy
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from paralimr import ParalimrError
from paralimr.atomic import write_bytes
from paralimr.engines import resolve_device
from paralimr.model_card import MAX_WINDOW
from paralimr_training import run_folder
from paralimr_training.accuracy import accuracy_report
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION, Dataset
from paralimr_training.examples import Examples
from paralimr_training.export import export_model
from paralimr_training.learning_state import LearningState, state_path
from paralimr_training.memory import choose_exemplars
from paralimr_training.network.paralimr_network import Network
from paralimr_training.objective import Objective
from paralimr_training.plan import Stages
from paralimr_training.pool import Pool
from paralimr_training.progress import console
from paralimr_training.recipes import Recipe
from paralimr_training.stage import seed_everything, train_stage

MAX_VALIDATION_WINDOWS = 20_000


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """With the dataset, these decide the result."""

    recipe: Recipe
    stages: Stages
    seed: int = 0
    min_snr: float | None = None
    per_class: int | None = None


def train(
    dataset: Dataset, settings: RunSettings, folder: Path, device: str = "auto"
) -> list[dict[str, Any]]:
    """Train, or resume, the run in `folder`. Return each stage's accuracy on the test split."""
    return _Run(dataset, settings, folder, torch.device(resolve_device(device))).finish()


class _Run:
    def __init__(
        self, dataset: Dataset, settings: RunSettings, folder: Path, device: torch.device
    ) -> None:
        self.dataset, self.settings, self.folder, self.device = dataset, settings, folder, device
        self.recipe = recipe = settings.recipe
        self.classes = sum(settings.stages, ())
        self.architecture = recipe.architecture(dataset.window)
        self.record = {"dataset": dataset.fingerprint, **asdict(settings)}
        self.rows = dataset.select(
            self.classes, settings.min_snr, settings.per_class, settings.seed
        )
        parts = dataset.split(settings.seed, recipe.validation_share, recipe.test_share)
        self.parts = parts[self.rows]
        positions = np.full(len(dataset.classes), -1)
        positions[[dataset.classes.index(name) for name in self.classes]] = range(len(self.classes))
        self.labels = positions[dataset.labels[self.rows]]
        self._require_enough_data()

    def finish(self) -> list[dict[str, Any]]:
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
            torch.backends.cudnn.deterministic = True
        reports, state = [], None
        with run_folder.claimed(self.folder, self.record):
            for stage in range(1, len(self.settings.stages) + 1):
                model = self.folder / f"stage-{stage}" / "model.pt"
                model.parent.mkdir(exist_ok=True)
                checkpoint = model.with_name("checkpoint.safetensors")
                if not state_path(model).exists():
                    self._learn(stage, state, checkpoint).save(state_path(model))
                checkpoint.unlink(missing_ok=True)
                # Always from the file, so that resumed and unbroken runs go on from the same bytes.
                state = LearningState.load(state_path(model))
                state.network.to(self.device)
                reports.append(self._publish(stage, state, model))
            for source in (state_path(model), model):
                if not (self.folder / source.name).exists():
                    write_bytes(self.folder / source.name, source.read_bytes())
        return reports

    def _learn(self, stage: int, previous: LearningState | None, checkpoint: Path) -> LearningState:
        classes = sum(self.settings.stages[:stage], ())
        seed_everything(self.settings.seed, stage, 0)
        if previous is None:
            network = Network(self.architecture, len(classes)).to(self.device)
            teacher, memory, old_count = None, Examples.empty(self.dataset.window), 0
        else:
            teacher, memory, old_count = previous.network, previous.memory, len(previous.classes)
            network = copy.deepcopy(teacher)
            network.grow(len(classes))
        new = self._examples(TRAIN, old_count, len(classes))
        pool = Pool(new.joined(memory), len(classes), self.device)
        title = f"stage {stage}/{len(self.settings.stages)}"
        console.print(
            f"{title}: {', '.join(classes[old_count:])}; {len(new.labels):,} windows and "
            f"{len(memory.labels):,} exemplars, on {self.device}"
        )
        train_stage(
            Objective(network, teacher, pool, classes, self.recipe),
            stage=stage,
            seed=self.settings.seed,
            checkpoint_path=checkpoint,
            title=title,
        )
        memory = memory.joined(choose_exemplars(network, new, self.recipe.exemplars))
        return LearningState(network, classes, memory)

    def _publish(self, stage: int, state: LearningState, model: Path) -> dict[str, Any]:
        count = len(state.classes)
        if not model.exists():
            provenance = {
                **self.record,
                "stages": self.settings.stages[:stage],
                "origin": self.dataset.origin,
            }
            validation = self._examples(VALIDATION, 0, count, MAX_VALIDATION_WINDOWS)
            write_bytes(model, export_model(state, validation, self.dataset.tuned, provenance))
        report_path = model.with_name("accuracy.json")
        if not report_path.exists():
            reports = {}
            for name, part in (("test", TEST), ("validation", VALIDATION)):
                windows, labels, snrs = self._examples(part, 0, count)
                predicted = state.network.logits(windows).argmax(dim=1).cpu().numpy()
                reports[name] = accuracy_report(
                    predicted, labels.numpy(), snrs.numpy(), self.classes
                )
            run_folder.write_json(
                report_path, {**reports["test"], "validation": reports["validation"]}
            )
        return dict(json.loads(report_path.read_bytes()))

    def _examples(self, part: int, first: int, end: int, most: int | None = None) -> Examples:
        """One part of the split, for the model's classes `first` up to `end`."""
        chosen = np.flatnonzero((self.parts == part) & (self.labels >= first) & (self.labels < end))
        if most:
            chosen = chosen[:: -(-len(chosen) // most)]
        rows = self.rows[chosen]
        columns = (self.dataset.read(rows), self.labels[chosen], self.dataset.snrs[rows])
        return Examples(*map(torch.from_numpy, columns))

    def _require_enough_data(self) -> None:
        window, stride = self.dataset.window, self.architecture.stride
        if window % stride or not 32 <= window <= MAX_WINDOW:
            raise ParalimrError(
                f"windows must be a multiple of {stride} samples from 32 to {MAX_WINDOW}, "
                f"not {window}"
            )
        for label, name in enumerate(self.classes):
            if len(set(self.parts[self.labels == label].tolist())) < 3:
                raise ParalimrError(
                    f"class {name} has {np.sum(self.labels == label)} windows at the chosen SNRs: "
                    "too few to split into training, validation and test"
                )
