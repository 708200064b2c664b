"""HDF5 in RML2018's layout: X [count, window, 2], one-hot Y [count, classes], SNR Z [count, 1].

Our own files add the class names, a format version and, optionally, each row's part of the split.
"""

import json
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from paralimr import ParalimrError
from paralimr.atomic import replacing
from paralimr.errors import first_line
from paralimr_training.datasets.dataset import Dataset
from paralimr_training.datasets.radioml import RML2018_CLASSES

FORMAT_VERSION = 1
MAX_ROWS = 100_000_000
SLAB_BYTES = 16 << 20
SKIP_BYTES = 64 << 10
"""Wanted rows closer than this are cheaper to read in one piece than one by one."""


class Block(NamedTuple):
    """Some rows of a dataset that is being written."""

    windows: np.ndarray
    """complex64 [count, window]."""
    labels: np.ndarray
    snrs: np.ndarray
    parts: np.ndarray | None = None


def write_hdf5(
    path: Path,
    classes: Sequence[str],
    window: int,
    blocks: Iterable[Block],
    *,
    origin: dict[str, Any],
    tuned: bool = False,
) -> int:
    """Write the blocks as they come, and return the number of rows."""
    with replacing(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs.update(format_version=FORMAT_VERSION, tuned=tuned, origin=json.dumps(origin))
        file["classes"] = np.array(classes, dtype=h5py.string_dtype())
        for block in blocks:
            columns = {
                "X": block.windows.view(np.float32).reshape(-1, window, 2),
                "Y": np.eye(len(classes), dtype=np.int64)[block.labels],
                "Z": np.round(block.snrs).astype(np.int64)[:, None],
            }
            if block.parts is not None:
                columns["part"] = block.parts.astype(np.int8)
            for name, rows in columns.items():
                _append(file, name, rows)
        return len(file["X"])


def _append(file: h5py.File, name: str, rows: np.ndarray) -> None:
    row = rows.shape[1:]
    if name not in file:
        chunk = max(1, SKIP_BYTES // (int(np.prod(row)) * rows.itemsize))
        file.create_dataset(
            name, (0, *row), rows.dtype, maxshape=(None, *row), chunks=(chunk, *row)
        )
    column = file[name]
    column.resize(len(column) + len(rows), axis=0)
    column[len(column) - len(rows) :] = rows


def read_hdf5(path: Path) -> Dataset:
    try:
        with h5py.File(path, "r") as file:
            return _read_index(path, file)
    except (OSError, ValueError, TypeError, KeyError, RuntimeError) as error:
        raise ParalimrError(f"dataset {path} cannot be read: {first_line(error)}") from None


def _read_index(path: Path, file: h5py.File) -> Dataset:
    if (version := file.attrs.get("format_version", 1)) > FORMAT_VERSION:
        raise ValueError(f"its format, version {version}, needs a newer gr-paralimr")
    if not all(isinstance(file.get(name), h5py.Dataset) for name in "XYZ"):
        raise ValueError("it lacks one of X, Y and Z")
    samples, one_hot, snrs = file["X"], file["Y"], file["Z"]
    if samples.ndim != 3 or samples.shape[2] != 2 or one_hot.ndim != 2:
        raise ValueError("X must be [count, window, 2] and Y one-hot [count, classes]")
    if not len(samples) == len(one_hot) == snrs.size or not 0 < len(samples) <= MAX_ROWS:
        raise ValueError(f"X, Y and Z must have the same number of rows, from 1 to {MAX_ROWS:,}")
    if "classes" in file:
        classes = tuple(file["classes"].asstr("utf-8")[:])
    elif one_hot.shape[1] == len(RML2018_CLASSES):
        classes = RML2018_CLASSES
    else:
        raise ValueError("it names no classes and is not RML2018; add a list of strings, `classes`")
    if len(classes) != one_hot.shape[1]:
        raise ValueError(f"it names {len(classes)} classes, but Y has {one_hot.shape[1]} columns")
    parts = file["part"][:] if "part" in file else None
    if parts is not None and (
        parts.shape != (len(samples),) or not np.isin(parts, (0, 1, 2)).all()
    ):
        raise ValueError("`part` must be 0, 1 or 2 for each row")
    return Dataset(
        path=path,
        classes=classes,
        window=samples.shape[1],
        labels=_read_labels(one_hot),
        snrs=_read_snrs(snrs),
        fetch=partial(_fetch, path),
        parts=parts,
        tuned=bool(file.attrs.get("tuned", False)),
        origin=dict(json.loads(file.attrs.get("origin", "{}"))),
    )


def _read_labels(one_hot: h5py.Dataset) -> np.ndarray:
    labels = np.empty(len(one_hot), np.int64)
    step = max(1, SLAB_BYTES // (8 * one_hot.shape[1]))
    for start in range(0, len(one_hot), step):
        marks = one_hot[start : start + step] != 0
        if len(wrong := np.flatnonzero(marks.sum(axis=1) != 1)):
            raise ValueError(f"row {start + wrong[0]} of Y does not mark exactly one class")
        labels[start : start + step] = marks.argmax(axis=1)
    return labels


def _read_snrs(column: h5py.Dataset) -> np.ndarray:
    snrs = column[:].reshape(-1).astype(np.float32)
    if not np.isfinite(snrs).all():
        raise ValueError("Z holds NaN or infinity")
    return snrs


def _fetch(path: Path, rows: np.ndarray) -> np.ndarray:
    """Read slabs and pick from them: h5py's own selection by list is many times slower."""
    try:
        with h5py.File(path, "r") as file:
            samples = file["X"]
            row_bytes = samples.shape[1] * 8
            windows = np.empty((len(rows), 2, samples.shape[1]), np.float32)
            new_slab = np.diff(rows // max(1, SLAB_BYTES // row_bytes)) != 0
            far_apart = (np.diff(rows) - 1) * row_bytes > SKIP_BYTES
            for run in np.split(np.arange(len(rows)), np.flatnonzero(new_slab | far_apart) + 1):
                if len(run):
                    first, last = rows[run[0]], rows[run[-1]]
                    windows[run] = samples[first : last + 1][rows[run] - first].transpose(0, 2, 1)
            return windows
    except (OSError, ValueError, TypeError) as error:
        raise ParalimrError(f"dataset {path} cannot be read: {first_line(error)}") from None
