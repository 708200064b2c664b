"""A researcher's own arrays: X the windows, Y their classes, and perhaps Z their SNRs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paralimr import ParalimrError
from paralimr.windows import as_planes
from paralimr_training.datasets.dataset import Dataset

MAX_CLASSES = 1000
"""More are far likelier to be a column of measurements that was given as Y."""


def dataset_of(
    samples: Any,
    labels: Any,
    snrs: Any = None,
    classes: Sequence[str] | np.ndarray | None = None,
    *,
    path: Path = Path("arrays"),
    is_matlab: bool = False,
) -> Dataset:
    """Where two axes could count the windows, it is the first, unless they come from MATLAB."""
    try:
        samples, labels = (np.asarray(each).squeeze() for each in (samples, labels))
    except ValueError:
        raise ParalimrError(f"dataset {path}: its windows differ in length") from None
    found = (
        f"X is {samples.dtype} {list(samples.shape)} and Y is {labels.dtype} {list(labels.shape)}"
    )
    try:
        windows = _counted_first(samples, labels.shape, is_matlab)
        numbers, names = _classes_of(labels, len(windows), classes)
        levels = _levels_of(snrs, len(windows))
    except ValueError as error:
        raise ParalimrError(f"dataset {path}: {error}; {found}") from None

    def fetch(rows: np.ndarray) -> np.ndarray:
        own = windows[rows]
        planes = as_planes(np.ascontiguousarray(own, np.complex64)) if own.ndim == 2 else own
        return np.ascontiguousarray(planes, np.float32)

    return Dataset(
        path=path,
        classes=names,
        window=windows.shape[-1],
        labels=numbers,
        snrs=levels,
        fetch=fetch,
        has_snrs=snrs is not None,
        is_own_arrays=True,
    )


def _counted_first(
    samples: np.ndarray, label_shape: tuple[int, ...], is_matlab: bool
) -> np.ndarray:
    """A view, as complex [count, window] or real [count, 2, window]."""
    is_complex = samples.dtype.kind == "c"
    if samples.dtype.kind == "u":
        raise ValueError("X is unsigned, so its zero is not known; subtract that first")
    if samples.dtype.kind not in "cfi" or samples.ndim != 3 - is_complex:
        raise ValueError("X must be complex with two axes, or real with a third for I and Q")
    pairs = [] if is_complex else [axis for axis in range(3) if samples.shape[axis] == 2]
    if not is_complex and len(pairs) != 1:
        raise ValueError("just one axis of X must have a length of 2, for I and Q")
    others = [axis for axis in range(samples.ndim) if axis not in pairs]
    counting = [axis for axis in others if samples.shape[axis] in label_shape]
    if not counting:
        raise ValueError("Y must have an entry for each window of X")
    if len(counting) > 1 and is_matlab:
        raise ValueError(
            "two axes of X could count the windows; leave one window out to tell which"
        )
    others.remove(counting[0])
    return samples.transpose(counting[0], *pairs, *others)


def _classes_of(
    labels: np.ndarray, count: int, classes: Sequence[str] | np.ndarray | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    if isinstance(classes, Mapping):
        raise ValueError("`classes` must be a list of names, in the order of their numbers")
    names = None if classes is None else _texts(np.ravel(classes)).tolist()
    if labels.ndim == 2 and labels.dtype.kind in "fiub":
        table = labels if len(labels) == count else labels.T
        marks = table != 0
        if len(wrong := np.flatnonzero((marks.sum(axis=1) != 1) | (table.sum(axis=1) != 1))):
            raise ValueError(f"row {wrong[0]} of Y does not mark exactly one class")
        if names is not None and len(names) != marks.shape[1]:
            raise ValueError(f"`classes` has {len(names)} names, not one for each column of Y")
        labels = marks.argmax(axis=1)
    elif labels.ndim != 1:
        raise ValueError("Y must be a list of names or numbers, or one-hot")
    elif labels.dtype.kind not in "fiub":
        labels = _texts(labels)
        if names is not None and not np.isin(labels, names).all():
            raise ValueError("Y holds names that are not among `classes`")
        names = None
    elif not (np.isfinite(labels).all() and (labels == labels.astype(np.int64)).all()):
        raise ValueError("the numbers in Y must be whole")
    else:
        labels = labels.astype(np.int64)
        if names is not None:
            labels = labels - _first_number(labels, len(names))
    present, numbers = np.unique(labels, return_inverse=True)
    if len(present) > MAX_CLASSES:
        raise ValueError(f"Y has {len(present):,} classes, over the limit of {MAX_CLASSES:,}")
    found = tuple(_name_of(each) if names is None else names[each] for each in present)
    if not all(found):
        raise ValueError("a class has an empty name")
    return numbers, found


def _name_of(label: np.generic) -> str:
    """Names that differ only by a dash are one class, as 16-QAM and 16QAM are."""
    return f"minus {-label}" if isinstance(label, np.signedinteger) and label < 0 else str(label)


def _first_number(labels: np.ndarray, name_count: int) -> int:
    """Whether classes count from 0 or, as in MATLAB, from 1."""
    fitting = [n for n in (0, 1) if n <= labels.min() and labels.max() < name_count + n]
    if len(fitting) != 1:
        raise ValueError(
            f"Y runs from {labels.min()} to {labels.max()}, which does not tell how it numbers the "
            f"{name_count} `classes`; give the names themselves as Y"
        )
    return fitting[0]


def _texts(names: np.ndarray) -> np.ndarray:
    """MATLAB pads its names with spaces."""
    return np.char.strip(
        np.char.decode(names, "utf-8") if names.dtype.kind == "S" else names.astype(str)
    )


def _levels_of(snrs: Any, count: int) -> np.ndarray:
    """In whole dB, since the split and the reports group windows by SNR."""
    levels = np.zeros(count) if snrs is None else np.asarray(snrs, np.float32).ravel()
    if len(levels) != count or not np.isfinite(levels).all():
        raise ValueError(f"Z must be {count:,} finite numbers, one for each window")
    return levels.round().astype(np.float32)
