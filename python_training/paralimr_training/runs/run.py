"""A class-incremental run: its data, where it starts from, and how each of its stages is learnt."""

from dataclasses import asdict
from pathlib import Path

import torch

from paralimr import Model
from paralimr_training.datasets.dataset import TRAIN, VALIDATION, Dataset
from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Selection, Shards
from paralimr_training.export.trial import exported_digest
from paralimr_training.loop import processes
from paralimr_training.loop.epochs import OnEpoch, seed_everything
from paralimr_training.loop.stage import add_stage
from paralimr_training.method.memory import choose_exemplars
from paralimr_training.network.paralimr_network import Network
from paralimr_training.progress import console
from paralimr_training.runs.settings import RunSettings, require_enough_data
from paralimr_training.state.learning_state import LearningState
from paralimr_training.state.start import Start

MAX_VALIDATION_WINDOWS = 20_000


class Run:
    """Stages count from 1. With `base`, they add their classes to that model's."""

    def __init__(
        self,
        dataset: Dataset,
        settings: RunSettings,
        device: torch.device,
        base: Model | None = None,
    ) -> None:
        self.settings = settings = settings.going_on_from(base, dataset) if base else settings
        self.dataset, self.recipe, self.device = dataset, settings.recipe, device
        if base:
            self.start = Start.of(base, self.recipe, settings.seed)
        else:
            untrained = self._untrained(len(settings.stages[0]))
            self.start = Start(untrained, self.recipe.exemplars, settings.seed)
        first = self.start.state
        self.classes = sum(settings.stages, first.classes)
        self.parts = settings.split(dataset, self.classes)
        require_enough_data(first, self.parts)
        self.record = {"dataset": dataset.fingerprint, **asdict(settings)}
        """All that decides the result, which a folder must match to be resumed."""
        self.record["base"] = first.weights_digest if base else None
        if processes.size() > 1:
            self.record["processes"] = processes.size()
        if first.network.architecture.own_encoder:
            self.record["encoder's digest"] = exported_digest(first.network)
        first.network.to(device)

    def learn(
        self, stage: int, previous: LearningState, checkpoint: Path, on_epoch: OnEpoch
    ) -> LearningState:
        classes = previous.classes + self.settings.stages[stage - 1]
        title = f"stage {stage}/{len(self.settings.stages)}"
        if self.recipe.joint:
            previous, stage = self._untrained(len(classes)), 1
        added, memory = classes[len(previous.classes) :], self._memory(previous)
        first = len(previous.classes) if added else 0
        new, validation = (
            self.parts[n].of_classes(first, len(classes)) for n in (TRAIN, VALIDATION)
        )
        shards = Shards(new, self.recipe.memory_gigabytes)
        console.print(
            f"{title}: {', '.join(added) or 'no new class'}; {len(new):,} windows"
            + f" in {shards.count} parts" * (shards.count > 1)
            + f" and {len(memory.labels):,} exemplars, on {self.device}"
        )
        return add_stage(
            previous,
            classes,
            shards,
            memory,
            validation.thinned_to(MAX_VALIDATION_WINDOWS).read(),
            self.recipe,
            seed=self.settings.seed,
            stage=len(self.start.provenance.stages) + stage,
            title=title,
            checkpoint=checkpoint,
            on_epoch=on_epoch,
        )

    def first_exemplars(self, state: LearningState) -> Examples:
        """Those that it would keep, had its own first stage ended with this network."""
        own = self.parts[TRAIN].of_classes(0, len(state.classes))
        candidates = Shards(own, self.recipe.memory_gigabytes).read(0)
        return choose_exemplars(
            state.network, candidates, self.recipe.exemplars, self.recipe.herding
        )

    def predictor(self, state: LearningState) -> Network:
        return state.predictor(self.recipe.head, self._memory(state))

    def held_out(self, state: LearningState, part: int) -> tuple[Selection, Examples]:
        """Of the classes that it has learnt: the dataset's windows, and the base model's own."""
        return self.parts[part].of_classes(0, len(state.classes)), self.start.recalled[part]

    def _untrained(self, class_count: int) -> LearningState:
        seed_everything(self.settings.seed)
        network = Network(self.recipe.architecture(self.dataset.window), class_count)
        return LearningState.untrained(network.to(self.device))

    def _memory(self, state: LearningState) -> Examples:
        is_own = state.memory.labels >= len(self.start.state.classes)
        own = state.memory.take(is_own & (self.recipe.exemplars > 0))
        return self.start.recalled.memory.joined(own)
