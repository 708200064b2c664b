"""A study's runs, which share a folder so that no first stage is trained twice."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch

from paralimr.atomic import write_bytes
from paralimr.cores import in_parallel
from paralimr_training.library import load_dataset
from paralimr_training.loop import processes
from paralimr_training.loop.turns import in_turns
from paralimr_training.progress import console, counted
from paralimr_training.recipes import LATER_ONLY
from paralimr_training.reports.results import short_digest
from paralimr_training.runs import outputs, run_folder
from paralimr_training.runs.journal import EPOCHS_FILE
from paralimr_training.runs.run import Run
from paralimr_training.runs.settings import RunSettings
from paralimr_training.state.learning_state import state_path

RUNS_PER_PROCESS = {"cpu": 1, "cuda": 16}
_load_once = cache(load_dataset)


def folder_of(run: Run, shared: Path) -> Path:
    return shared / short_digest(run.record)


def finished(run: Run, shared: Path) -> list[dict[str, Any]]:
    """Each stage's scores, once it has trained whatever its folder lacks."""
    with run_folder.claimed(folder := folder_of(run, shared), run.record):
        _borrow_first_stage(run, folder)
        return outputs.finish(run, folder, export=False)


def finish_together(runs: Sequence[Run], shared: Path, jobs: int) -> None:
    """`jobs` at once. Runs that can borrow a first stage wait for those that train one."""
    distinct = list({folder_of(run, shared): run for run in runs}.values())
    lenders = list({_first_stage_of(run.record): run for run in distinct}.values())
    device = runs[0].device

    def counts() -> Iterator[int]:
        for wave in filter(None, (lenders, [run for run in distinct if run not in lenders])):
            # With two processes or more, a GPU has work while one of them saves or scores.
            size = min(RUNS_PER_PROCESS[device.type], -(-min(jobs, len(wave)) // 2))
            groups = [wave[first : first + size] for first in range(0, len(wave), size)]
            tasks = [
                ([(r.dataset.path, r.settings) for r in g], str(device), shared) for g in groups
            ]
            yield from in_parallel(_finish_apart, tasks, -(-jobs // size))

    list(counted(counts(), f"{len(distinct)} runs", len(distinct), int))


def _finish_apart(group: list[tuple[Path, RunSettings]], device_name: str, shared: Path) -> int:
    console.quiet = True
    torch.set_num_threads(1)
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "32")  # or only 8 streams run at once
    device = processes.selected(device_name)
    runs = [Run(_load_once(data), settings, device) for data, settings in group]
    in_turns([partial(finished, run, shared) for run in runs], device)
    return len(runs)


def _first_stage_of(record: dict[str, Any]) -> str:
    """What decides its network."""
    recipe = {key: value for key, value in record["recipe"].items() if key not in LATER_ONLY}
    return short_digest({**record, "recipe": recipe})


def _borrow_first_stage(run: Run, folder: Path) -> None:
    wanted = state_path(run_folder.model_of(folder, 1))
    for other in sorted(folder.parent.glob(f"*/{run_folder.SETTINGS_FILE}")):
        offered = state_path(run_folder.model_of(other.parent, 1))
        if wanted.exists() or not offered.exists():
            continue
        if _first_stage_of(json.loads(other.read_bytes())) == _first_stage_of(run.record):
            state = outputs.state_after(run, other.parent, 1)
            wanted.parent.mkdir(exist_ok=True)
            write_bytes(wanted.with_name(EPOCHS_FILE), offered.with_name(EPOCHS_FILE).read_bytes())
            replace(state, memory=run.first_exemplars(state)).save(wanted)
