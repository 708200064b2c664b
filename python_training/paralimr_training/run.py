"""A class-incremental run: stage after stage, each leaving a model, its state and its accuracy."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from paralimr import Model, ParalimrError
from paralimr.atomic import write_bytes
from paralimr.model_card import MAX_WINDOW
from paralimr_training import replay, run_folder, team
from paralimr_training.accuracy import accuracy_report, confusion_by_snr
from paralimr_training.datasets.dataset import TEST, TRAIN, VALIDATION, Dataset
from paralimr_training.examples import Examples
from paralimr_training.export import export_model
from paralimr_training.increment import add_stage
from paralimr_training.journal import Journal, require_tensorboard
from paralimr_training.learning_state import LearningState, state_of, state_path
from paralimr_training.network.paralimr_network import Network
from paralimr_training.objective import Objective
from paralimr_training.plan import Stages
from paralimr_training.pool import Pool
from paralimr_training.progress import console
from paralimr_training.recipes import Recipe
from paralimr_training.reports import write_run_report
from paralimr_training.reports.reconstructions import Reconstruction, reconstruction_of
from paralimr_training.selection import Selection, Shards
from paralimr_training.stage import seed_everything

MAX_VALIDATION_WINDOWS = 20_000
RECONSTRUCTIONS, RECONSTRUCTION_CANDIDATES = 6, 2000


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """With the dataset, these decide the result."""

    recipe: Recipe
    stages: Stages
    seed: int = 0
    min_snr: float | None = None
    per_class: int | None = None

    def selected(self, dataset: Dataset, classes: tuple[str, ...], part: int) -> Selection:
        """One part of the split, at the run's SNRs and size."""
        rows = dataset.select(classes, self.min_snr, self.per_class, self.seed)
        parts = dataset.split(self.seed, self.recipe.validation_share, self.recipe.test_share)
        return Selection(dataset, rows[parts[rows] == part], classes)


def train(
    dataset: Dataset,
    settings: RunSettings,
    folder: Path,
    device: str = "auto",
    base: Model | None = None,
    tensorboard: bool = False,
) -> list[dict[str, Any]]:
    """Train, or resume, the run in `folder`. Return each stage's accuracy on the test split.

    With `base`, the stages add their classes to that model's. Under torchrun, only the first
    process writes to `folder` and returns anything.
    """
    if tensorboard:
        require_tensorboard()
    with team.joined(device) as own_device:
        run = Run(dataset, settings, own_device, base, tensorboard)
        with run.claim(folder) as own_folder:
            reports = run.finish(own_folder, export=True)
            if reports:
                write_run_report(run, folder, [*run.scores_before(), *reports])
            return reports


def _with_split_of(base: Model, dataset: Dataset, settings: RunSettings) -> RunSettings:
    """On the data that trained it, another split would test a model on its own exemplars."""
    earlier = base.card.provenance
    if earlier.get("dataset") != dataset.fingerprint or dataset.parts is not None:
        return settings
    if settings.seed != earlier["seed"]:
        raise ParalimrError(
            f"{base.path} was trained on this dataset, and going on needs the same test split: "
            f"give --seed {earlier['seed']}"
        )
    shares = {name: earlier["recipe"][name] for name in ("validation_share", "test_share")}
    return replace(settings, recipe=replace(settings.recipe, **shares))


class Run:
    def __init__(
        self,
        dataset: Dataset,
        settings: RunSettings,
        device: torch.device,
        base: Model | None = None,
        tensorboard: bool = False,
    ) -> None:
        if base:
            settings = _with_split_of(base, dataset, settings)
        self.dataset, self.settings, self.device = dataset, settings, device
        self.recipe, self._tensorboard = settings.recipe, tensorboard
        self.first_state = self._first_state(base)
        self._kinds = base.card.kinds if base else {}
        self.earlier_stages = base.card.provenance["stages"] if base else []
        self.record = {"dataset": dataset.fingerprint, **asdict(settings)}
        self.record["base"] = self.first_state.weights_digest if base else None
        if team.size() > 1:
            self.record["processes"] = team.size()
        self.classes = sum(settings.stages, self.first_state.classes)
        self.parts = [
            settings.selected(dataset, self.classes, part) for part in (TRAIN, VALIDATION, TEST)
        ]
        self._require_enough_data()

    def claim(self, folder: Path) -> run_folder.Claim:
        return run_folder.claimed_by_team(folder, self.record)

    def finish(self, folder: Path, export: bool) -> list[dict[str, Any]]:
        """Do whatever the claimed `folder` still lacks."""
        reports, state = [], self.first_state
        state.network.to(self.device)
        for stage in range(1, len(self.settings.stages) + 1):
            model = run_folder.model_of(folder, stage)
            model.parent.mkdir(exist_ok=True)
            checkpoint = model.with_name("checkpoint.safetensors")
            journal = Journal(model.parent, self._tensorboard and team.rank() == 0)
            if not state_path(model).exists():
                self._learn(stage, state, checkpoint, journal).save(state_path(model))
            checkpoint.unlink(missing_ok=True)
            # Always from the file, so that resumed and unbroken runs go on from the same bytes.
            state = self.state_after(folder, stage)
            if team.rank() == 0:
                if export and not model.exists():
                    write_bytes(model, self._exported(stage, state))
                reports.append(self._report(state, model.with_name("accuracy.json"), journal))
        for source in (state_path(model), model) if export and reports else ():
            if not (folder / source.name).exists():
                write_bytes(folder / source.name, source.read_bytes())
        return reports

    def scores_before(self) -> list[dict[str, Any]]:
        """The base model's, if there is one: forgetting is measured from there."""
        if not self.first_state.classes:
            return []
        return [
            {**self.score(self.first_state, self.parts[TEST], self._recalled[TEST]), "seconds": 0}
        ]

    def state_after(self, folder: Path, stage: int) -> LearningState:
        state = LearningState.load(state_path(run_folder.model_of(folder, stage)))
        state.network.to(self.device)
        return state

    def predictor(self, state: LearningState) -> Network:
        return state.predictor(self.recipe.head, self._memory(state))

    def score(self, state: LearningState, selection: Selection, extra: Examples) -> dict[str, Any]:
        """On those of `selection` that the state has learned, and on `extra`."""
        network, known = self.predictor(state), selection.of_classes(0, len(state.classes))
        own = network.logits(extra.windows).argmax(dim=1).cpu().numpy()
        columns = (
            np.concatenate([known.choices_of(network), own]),
            np.concatenate([known.labels, extra.labels.numpy()]),
            np.concatenate([known.snrs, extra.snrs.numpy()]),
        )
        return {
            **accuracy_report(*columns, state.classes),
            "classes": state.classes,
            "confusion": confusion_by_snr(*columns, len(state.classes)),
        }

    def reconstructions(self, folder: Path) -> list[Reconstruction]:
        """What the finished decoder makes of test windows, varied as in training."""
        if self.recipe.reconstruction == "none":
            return []
        state = self.state_after(folder, len(self.settings.stages))
        shown = self.parts[TEST].thinned_to(RECONSTRUCTION_CANDIDATES).read()
        pool = Pool(shown, Examples.empty(self.dataset.window), len(self.classes), self.device)
        seed_everything(self.settings.seed)
        objective = Objective(state.network, None, pool, self.classes, self.recipe)
        return [
            reconstruction_of(objective, shown, self.classes, label)
            for label in shown.labels.unique().tolist()[:RECONSTRUCTIONS]
        ]

    def _first_state(self, base: Model | None) -> LearningState:
        if base is None:
            return self._untrained(len(self.settings.stages[0]))
        if self.recipe.joint:
            raise ParalimrError("joint needs every class's data, so it cannot go on --from a model")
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

    def _untrained(self, class_count: int) -> LearningState:
        seed_everything(self.settings.seed)
        network = Network(self.recipe.architecture(self.dataset.window), class_count)
        return LearningState.untrained(network.to(self.device))

    @cached_property
    def _recalled(self) -> tuple[Examples, Examples, Examples]:
        """The base model's exemplars and held-out windows; none without a base."""
        return replay.recall(
            self.first_state, self.recipe.exemplars, [self.settings.seed, len(self.earlier_stages)]
        )

    def _memory(self, state: LearningState) -> Examples:
        is_own = state.memory.labels >= len(self.first_state.classes)
        return self._recalled[0].joined(state.memory.take(is_own & (self.recipe.exemplars > 0)))

    def _learn(
        self, stage: int, previous: LearningState, checkpoint: Path, journal: Journal
    ) -> LearningState:
        classes = previous.classes + self.settings.stages[stage - 1]
        title = f"stage {stage}/{len(self.settings.stages)}"
        if self.recipe.joint:
            previous, stage = self._untrained(len(classes)), 1
        added, memory = classes[len(previous.classes) :], self._memory(previous)
        first = len(previous.classes) if added else 0
        new, validation = (part.of_classes(first, len(classes)) for part in self.parts[:2])
        shards = Shards(new, self.recipe.memory_gigabytes)
        console.print(
            f"{title}: {', '.join(added) or 'no new class'}; {len(new):,} windows"
            + f" in {shards.count} parts" * (shards.count > 1)
            + f" and {len(memory.labels):,} exemplars, on {self.device}"
        )
        state = add_stage(
            previous,
            classes,
            shards,
            memory,
            self.recipe,
            seed=self.settings.seed,
            stage=len(self.earlier_stages) + stage,
            title=title,
            checkpoint=checkpoint,
            on_epoch=journal.add_epoch,
        )
        state.hold_out(validation.thinned_to(MAX_VALIDATION_WINDOWS).read())
        return state

    def _exported(self, stage: int, state: LearningState) -> bytes:
        provenance = {
            **self.record,
            "stages": [*self.earlier_stages, *self.settings.stages[:stage]],
            "origin": self.dataset.origin,
        }
        known = self.parts[VALIDATION].of_classes(0, len(state.classes))
        validation = known.thinned_to(MAX_VALIDATION_WINDOWS).read()
        validation = validation.joined(self._recalled[VALIDATION])
        return export_model(
            state, self.predictor(state), validation, self.dataset.tuned, provenance, self._kinds
        )

    def _report(self, state: LearningState, path: Path, journal: Journal) -> dict[str, Any]:
        if not path.exists():
            test, validation = (
                self.score(state, self.parts[part], self._recalled[part])
                for part in (TEST, VALIDATION)
            )
            report = {**test, "validation": validation}
            journal.add_accuracy(report)
            run_folder.write_json(path, report, indent=None)
        seconds = sum(epoch["seconds"] for epoch in journal.epochs())
        return {**json.loads(path.read_bytes()), "seconds": seconds}

    def _require_enough_data(self) -> None:
        window, stride = self.dataset.window, self.first_state.network.architecture.stride
        if window % stride or not 32 <= window <= MAX_WINDOW:
            raise ParalimrError(
                f"windows must be a multiple of {stride} samples from 32 to {MAX_WINDOW}, "
                f"not {window}"
            )
        if not len(self.parts[TRAIN]) and not any(self.settings.stages):
            raise ParalimrError(f"{self.dataset.path} has no training windows at the chosen SNRs")
        for label, name in list(enumerate(self.classes))[len(self.first_state.classes) :]:
            counts = [np.sum(part.labels == label) for part in self.parts]
            if not all(counts):
                raise ParalimrError(
                    f"class {name} has {sum(counts)} windows at the chosen SNRs: "
                    "too few to split into training, validation and test"
                )
