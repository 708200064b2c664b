"""The toolkit's public functions, which the commands call too. docs/library.md is their manual.

PyTorch and SciPy are slow to import, so each function imports what it needs.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from paralimr import Model, ParalimrError, load_model
from paralimr.atomic import require_new, write_bytes
from paralimr.engines import open_engine
from paralimr_training.datasets import open_dataset
from paralimr_training.datasets.array_files import X_FILE
from paralimr_training.datasets.arrays import dataset_of
from paralimr_training.datasets.dataset import Dataset

Place = str | os.PathLike[str]


class Trained(NamedTuple):
    folder: Path
    stages: list[dict[str, Any]]
    """Each one's scores on the test split: `accuracy`, `by_class`, `by_snr` and `confusion`."""

    @property
    def model(self) -> Path:
        """The last stage's, which the blocks load."""
        return self.folder / "model.pt"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"


def load_dataset(path: Place | Dataset) -> Dataset:
    """From a file of any kind that `--data` takes, or a folder with one for each class."""
    if isinstance(path, Dataset):
        return path
    if not (place := Path(path).expanduser()).is_dir():
        return open_dataset(place)
    if arrays := sorted(file for file in place.iterdir() if X_FILE.fullmatch(file.name)):
        if len(arrays) > 1:
            raise ParalimrError(f"{place} holds {', '.join(f.name for f in arrays)}; give one")
        return open_dataset(arrays[0])
    from paralimr_training.teaching.recorded import read_recordings

    return read_recordings(place)


def make_dataset(X: Any, Y: Any, Z: Any = None, classes: Sequence[str] | None = None) -> Dataset:
    """From windows, their classes and perhaps their SNRs in dB, laid out as in an `.npz`."""
    return dataset_of(X, Y, Z, classes)


def generate_dataset(preset: str, path: Place, per_class: int = 1000, seed: int = 0) -> Dataset:
    """Write a preset's windows, `per_class` for each class and SNR, to a new file."""
    from paralimr_training.synthesis import presets

    presets.generate_dataset(preset, place := Path(path).expanduser(), per_class, seed)
    return open_dataset(place)


def train(
    dataset: Place | Dataset,
    folder: Place,
    *,
    classes: str | Sequence[str] | None = None,
    stages: Sequence[int] | None = None,
    recipe: str | None = None,
    method: str = "paralimr",
    epochs: int | None = None,
    min_snr: float | None = None,
    per_class: int | None = None,
    seed: int = 0,
    device: str = "auto",
    base: Place | Model | Trained | None = None,
    tensorboard: bool = False,
    settings: dict[str, Any] | None = None,
    encoder: str | type | None = None,
) -> Trained:
    """Train in stages, or resume what `folder` holds.

    Args:
        classes: in learning order, which may leave some out; or "trained" or "printed".
        stages: how many classes each one adds.
        recipe: by default "fast"; "live" on tuned windows; "learn" with a `base`.
        base: a model to add the classes to.
        settings: changes to the recipe's fields.
        encoder: the name of one of ours, or your own `torch.nn.Module` class.
    """
    from paralimr_training import recipes
    from paralimr_training.runs import plan, training
    from paralimr_training.runs.settings import RunSettings

    data, first = load_dataset(dataset), None if base is None else _model(base)
    if isinstance(encoder, type):
        encoder = f"{encoder.__module__}:{encoder.__name__}"
    if not isinstance(encoder, str | None):
        raise ParalimrError("encoder takes the class itself, not an instance of it")
    changes = ({"encoder": encoder} if encoder else {}) | (settings or {})
    usual = "learn" if first else "live" if data.tuned else "fast"
    if not isinstance(classes, str | None):
        classes = list(map(str, classes))
    chosen = RunSettings(
        recipe=recipes.chosen(recipe or usual, method, epochs, **changes),
        stages=plan.plan_stages(data, classes, stages, first.card.classes if first else ()),
        seed=seed,
        min_snr=plan.default_min_snr(data) if min_snr is None else min_snr,
        per_class=per_class,
    )
    place = Path(folder).expanduser()
    return Trained(place, training.train(data, chosen, place, device, first, tensorboard))


def add_stage(
    model: Place | Model | Trained, dataset: Place | Dataset, folder: Place, **options: Any
) -> Trained:
    """Teach a model the dataset's classes that it lacks. The `options` are those of `train`."""
    return train(dataset, folder, base=model, **options)


def evaluate(
    model: Place | Model | Trained,
    dataset: Place | Dataset,
    *,
    split: str | None = None,
    min_snr: float | None = None,
    per_class: int | None = None,
    device: str = "auto",
    engine: str = "auto",
) -> dict[str, Any]:
    """Its `accuracy`, `by_class`, `by_snr` and the `count` of windows, as the blocks would run it.

    On the dataset that trained it only the test split counts, unless `split` is "all".
    """
    from paralimr_training.scoring import evaluation

    if split not in (None, "test", "all"):
        raise ParalimrError(f'split must be "test" or "all", not {split!r}')
    loaded, data = _model(model), load_dataset(dataset)
    rows = evaluation.rows_to_score(loaded, data, split, min_snr, per_class)
    return evaluation.evaluate(loaded, open_engine(loaded, device, engine), data, rows)


def export_model(model: Place | Model | Trained, path: Place, with_state: bool = False) -> Path:
    """Copy a model to a new file. Its learning state, which holds samples, goes only if asked."""
    from paralimr_training.state.learning_state import state_of, state_path

    loaded, place = _model(model), Path(path).expanduser()
    for each in (place, state_path(place))[: 1 + with_state]:
        require_new(each)
    if with_state:
        state_of(loaded).save(state_path(place))
    write_bytes(place, loaded.archive)
    return place


def _model(model: Place | Model | Trained) -> Model:
    if isinstance(model, Model):
        return model
    return load_model(model.model if isinstance(model, Trained) else model)
