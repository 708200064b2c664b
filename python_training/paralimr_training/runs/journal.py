"""A stage's loss and time, epoch by epoch: in its folder and, on request, in TensorBoard."""

import json
from pathlib import Path
from typing import Any

from paralimr import ParalimrError
from paralimr_training.runs.run_folder import write_json

EPOCHS_FILE = "epochs.json"


def require_tensorboard() -> None:
    try:
        import torch.utils.tensorboard  # noqa: F401
    except ImportError:
        raise ParalimrError("--tensorboard needs its package: pip install tensorboard") from None


class Journal:
    def __init__(self, stage_folder: Path, tensorboard: bool) -> None:
        self._folder, self._tensorboard = stage_folder, tensorboard
        self._writer: Any = None

    def epochs(self) -> list[dict[str, float]]:
        path = self._folder / EPOCHS_FILE
        return list(json.loads(path.read_bytes())) if path.exists() else []

    def add_epoch(self, epoch: int, figures: dict[str, float]) -> None:
        # A run killed before its checkpoint repeats the epoch.
        write_json(self._folder / EPOCHS_FILE, [*self.epochs()[:epoch], figures])
        self._plot({f"train/{name}": {epoch + 1: value} for name, value in figures.items()})

    def add_accuracy(self, report: dict[str, Any]) -> None:
        by_snr = report["validation"]["by_snr"]
        self._plot({"validation/by_snr": {round(float(snr)): by_snr[snr] for snr in by_snr}})
        if self._writer:
            self._writer.close()

    def _plot(self, curves: dict[str, dict[int, float]]) -> None:
        if self._tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self._writer = self._writer or SummaryWriter(str(self._folder / "tensorboard"))
            for name, points in curves.items():
                for step, value in points.items():
                    self._writer.add_scalar(name, value, step)
            self._writer.flush()
