"""Where a stage starts from: a finished model and all that it hands down, or a new network."""

from dataclasses import dataclass, field
from functools import cached_property

from paralimr import Model, ParalimrError
from paralimr.kinds import Kind
from paralimr_training.recipes import ENCODERS, Recipe
from paralimr_training.state import replay
from paralimr_training.state.learning_state import Features, LearningState, state_of
from paralimr_training.state.provenance import Provenance


@dataclass(frozen=True)
class Start:
    state: LearningState
    exemplars: int
    seed: int
    provenance: Provenance = field(default_factory=Provenance)
    kinds: dict[str, Kind] = field(default_factory=dict)

    @classmethod
    def of(cls, model: Model, recipe: Recipe, seed: int) -> "Start":
        state = state_of(model)
        if recipe.encoder not in (*ENCODERS, state.network.architecture.own_encoder):
            raise ParalimrError(f"{model.path} has another encoder than {recipe.encoder}")
        return cls(state, recipe.exemplars, seed, Provenance.of(model.card), model.card.kinds)

    @cached_property
    def recalled(self) -> replay.Recalled:
        """The old classes' windows. Those that are generated take a while."""
        return replay.recall(self.state, self.exemplars, [self.seed, len(self.provenance.stages)])

    @cached_property
    def features(self) -> tuple[Features, Features]:
        return replay.recall_features(self.state, [self.seed, len(self.provenance.stages)])
