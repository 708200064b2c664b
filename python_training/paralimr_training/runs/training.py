"""One run from start to finish, with its report."""

from pathlib import Path
from typing import Any

from paralimr import Model
from paralimr_training.datasets.dataset import TEST, Dataset
from paralimr_training.loop import processes
from paralimr_training.reports import write_report
from paralimr_training.reports.reconstructions import Reconstruction, reconstructions_of
from paralimr_training.reports.results import Entry, Results
from paralimr_training.runs import outputs, run_folder
from paralimr_training.runs.journal import require_tensorboard
from paralimr_training.runs.run import Run
from paralimr_training.runs.settings import RunSettings


def train(
    dataset: Dataset,
    settings: RunSettings,
    folder: Path,
    device: str = "auto",
    base: Model | None = None,
    tensorboard: bool = False,
) -> list[dict[str, Any]]:
    """Train, or resume, the run in `folder`. Return each stage's scores on the test split.

    Under torchrun, only the first process writes to `folder` and returns anything.
    """
    if tensorboard:
        require_tensorboard()
    with processes.joined(device) as own_device:
        run = Run(dataset, settings, own_device, base)
        with run_folder.claimed_by_all(folder, run.record) as own_folder:
            if scores := outputs.finish(run, own_folder, export=True, tensorboard=tensorboard):
                _write_report(run, folder, scores)
            return scores


def reconstructions(run: Run, folder: Path) -> list[Reconstruction]:
    last = outputs.state_after(run, folder, len(run.settings.stages))
    return reconstructions_of(last.network, run.parts[TEST], run.recipe, run.settings.seed)


def _write_report(run: Run, folder: Path, scores: list[dict[str, Any]]) -> None:
    name = "this run"
    if run.start.state.classes:  # forgetting is measured from the model that it went on from
        name = "the first model as stage 1, then this run"
        scores = [{**outputs.scores_on(run, run.start.state, TEST), "seconds": 0}, *scores]
    entry = Entry(name, run.record, [scores], reconstructions(run, folder))
    write_report(Results("Training run", run.dataset.description, [entry]), folder / "report")
