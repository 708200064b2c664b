"""What a run is asked to do, and whether its data allows that."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from paralimr import Model, ParalimrError
from paralimr.model_card import MAX_WINDOW
from paralimr_training.datasets.dataset import TRAIN, Dataset
from paralimr_training.datasets.selection import Selection
from paralimr_training.recipes import Recipe
from paralimr_training.runs.plan import Stages
from paralimr_training.state.learning_state import LearningState
from paralimr_training.state.provenance import Provenance, split_settings

MIN_WINDOW = 32


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    """With the dataset, these decide the result."""

    recipe: Recipe
    stages: Stages
    seed: int = 0
    min_snr: float | None = None
    per_class: int | None = None

    def __post_init__(self) -> None:
        if self.seed < 0 or (self.per_class is not None and self.per_class < 1):
            raise ParalimrError("seed must be 0 or more, and per_class 1 or more")

    def split(self, dataset: Dataset, classes: tuple[str, ...]) -> list[Selection]:
        """The windows that train, validate and test, at the run's SNRs and size."""
        settings = split_settings(asdict(self.recipe), self.seed, self.min_snr, self.per_class)
        return [Selection(dataset, rows, classes) for rows in dataset.split_rows(classes, settings)]

    def going_on_from(self, base: Model, dataset: Dataset) -> "RunSettings":
        """On the data that trained it, another split would test a model on its own exemplars."""
        if self.recipe.joint:
            raise ParalimrError("joint needs every class's data, so it cannot go on --from a model")
        takes, has = (
            f"{'tuned' if tuned else 'raw'} windows of {window} samples"
            for tuned, window in (
                (base.card.tuning, base.card.window),
                (dataset.tuned, dataset.window),
            )
        )
        if takes != has:
            raise ParalimrError(f"{base.path} takes {takes}, but {dataset.path} has {has}")
        earlier = Provenance.of(base.card).splits.get(dataset.fingerprint)
        if earlier is None or dataset.parts is not None:
            return self
        if self.seed != earlier.seed:
            raise ParalimrError(
                f"{base.path} was trained on this dataset, and going on needs the same test split: "
                f"give --seed {earlier.seed}"
            )
        _, validation, test, *_ = earlier
        return replace(
            self, recipe=replace(self.recipe, validation_share=validation, test_share=test)
        )


def require_enough_data(first: LearningState, parts: list[Selection]) -> None:
    dataset, classes = parts[TRAIN].dataset, parts[TRAIN].classes
    window, stride = dataset.window, first.network.architecture.stride
    if window % stride or not MIN_WINDOW <= window <= MAX_WINDOW:
        raise ParalimrError(
            f"windows must be a multiple of {stride} samples from {MIN_WINDOW} to {MAX_WINDOW}, "
            f"not {window}"
        )
    if not len(parts[TRAIN]) and len(classes) == len(first.classes):
        raise ParalimrError(f"{dataset.path} has no training windows at the chosen SNRs")
    for label in range(len(first.classes), len(classes)):
        counts = [np.sum(part.labels == label) for part in parts]
        if not all(counts):
            raise ParalimrError(
                f"class {classes[label]} has {sum(counts)} windows at the chosen SNRs: "
                "too few to split into training, validation and test"
            )
