"""A class-incremental run: stage after stage, each leaving a model, its state and its accuracy."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from paralimr import Model, ParalimrError
from paralimr.atomic import write_bytes
from paralimr.engines import resolve_device
from paralimr.labels import class_key
from paralimr.model_card import MAX_WINDOW
from paralimr_training import replay, run_folder
from paralimr_training.accuracy import accuracy_report
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION, Dataset
from paralimr_training.examples import Examples
from paralimr_training.export import export_model
from paralimr_training.increment import add_stage
from paralimr_training.learning_state import LearningState, state_of, state_path
from paralimr_training.network.paralimr_network import Network
from paralimr_training.plan import Stages
from paralimr_training.progress import console
from paralimr_training.recipes import Recipe
from paralimr_training.stage import seed_everything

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
    dataset: Dataset,
    settings: RunSettings,
    folder: Path,
    device: str = "auto",
    base: Model | None = None,
) -> list[dict[str, Any]]:
    """Train, or resume, the run in `folder`. Return each stage's accuracy on the test split.

    With `base`, the stages add their classes to that model's.
    """
    return _Run(dataset, settings, folder, torch.device(resolve_device(device)), base).finish()


class _Run:
    def __init__(
        self,
        dataset: Dataset,
        settings: RunSettings,
        folder: Path,
        device: torch.device,
        base: Model | None,
    ) -> None:
        self.dataset, self.settings, self.folder, self.device = dataset, settings, folder, device
        self.recipe = recipe = settings.recipe
        self.record = {"dataset": dataset.fingerprint, **asdict(settings)}
        self.first_state = self._first_state(base)
        self.earlier_stages = base.card.provenance["stages"] if base else []
        self.record["base"] = self.first_state.weights_digest if base else None
        self.classes = sum(settings.stages, self.first_state.classes)
        self.rows = dataset.select(
            self.classes, settings.min_snr, settings.per_class, settings.seed
        )
        parts = dataset.split(settings.seed, recipe.validation_share, recipe.test_share)
        self.parts = parts[self.rows]
        keys = list(map(class_key, self.classes))
        positions = [
            keys.index(key) if key in keys else -1 for key in map(class_key, dataset.classes)
        ]
        self.labels = np.array(positions)[dataset.labels[self.rows]]
        self._require_enough_data()

    def _first_state(self, base: Model | None) -> LearningState:
        if base is None:
            seed_everything(self.settings.seed)
            shape = self.recipe.architecture(self.dataset.window)
            return LearningState.untrained(Network(shape, len(self.settings.stages[0])))
        kinds = [
            f"{'tuned' if tuned else 'raw'} windows of {window} samples"
            for tuned, window in (
                (base.card.tuning, base.card.window),
                (self.dataset.tuned, self.dataset.window),
            )
        ]
        if kinds[0] != kinds[1]:
            raise ParalimrError(
                f"{base.path} takes {kinds[0]}, but {self.dataset.path} has {kinds[1]}"
            )
        return state_of(base)

    @cached_property
    def _recalled(self) -> tuple[Examples, Examples, Examples]:
        """The base model's exemplars and held-out windows; none without a base."""
        return replay.recall(
            self.first_state, self.recipe.exemplars, [self.settings.seed, len(self.earlier_stages)]
        )

    def finish(self) -> list[dict[str, Any]]:
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
            torch.backends.cudnn.deterministic = True
        reports, state = [], self.first_state
        state.network.to(self.device)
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

    def _learn(self, stage: int, previous: LearningState, checkpoint: Path) -> LearningState:
        classes = previous.classes + self.settings.stages[stage - 1]
        old_count, base_count = len(previous.classes), len(self.first_state.classes)
        new = self._examples(TRAIN, old_count, len(classes))
        memory = self._recalled[0].joined(
            previous.memory.take(previous.memory.labels >= base_count)
        )
        title = f"stage {stage}/{len(self.settings.stages)}"
        console.print(
            f"{title}: {', '.join(classes[old_count:])}; {len(new.labels):,} windows and "
            f"{len(memory.labels):,} exemplars, on {self.device}"
        )
        state = add_stage(
            previous,
            classes,
            new,
            memory,
            self.recipe,
            seed=self.settings.seed,
            stage=len(self.earlier_stages) + stage,
            title=title,
            checkpoint=checkpoint,
        )
        state.hold_out(self._examples(VALIDATION, old_count, len(classes), MAX_VALIDATION_WINDOWS))
        return state

    def _publish(self, stage: int, state: LearningState, model: Path) -> dict[str, Any]:
        count = len(state.classes)
        if not model.exists():
            provenance = {
                **self.record,
                "stages": [*self.earlier_stages, *self.settings.stages[:stage]],
                "origin": self.dataset.origin,
            }
            validation = self._examples(VALIDATION, 0, count, MAX_VALIDATION_WINDOWS)
            validation = validation.joined(self._recalled[VALIDATION])
            write_bytes(model, export_model(state, validation, self.dataset.tuned, provenance))
        report_path = model.with_name("accuracy.json")
        if not report_path.exists():
            reports = {}
            for name, part in (("test", TEST), ("validation", VALIDATION)):
                windows, labels, snrs = self._examples(part, 0, count).joined(self._recalled[part])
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
        window, stride = self.dataset.window, self.first_state.network.architecture.stride
        if window % stride or not 32 <= window <= MAX_WINDOW:
            raise ParalimrError(
                f"windows must be a multiple of {stride} samples from 32 to {MAX_WINDOW}, "
                f"not {window}"
            )
        for label, name in list(enumerate(self.classes))[len(self.first_state.classes) :]:
            if len(set(self.parts[self.labels == label].tolist())) < 3:
                raise ParalimrError(
                    f"class {name} has {np.sum(self.labels == label)} windows at the chosen SNRs: "
                    "too few to split into training, validation and test"
                )
