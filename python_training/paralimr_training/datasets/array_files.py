"""The files that arrays come in: NumPy's .npz and .npy, and MATLAB's .mat."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from paralimr import ParalimrError
from paralimr.errors import first_line
from paralimr_training.datasets.arrays import dataset_of
from paralimr_training.datasets.dataset import Dataset
from paralimr_training.progress import console

NAMES = (("x",), ("y",), ("z", "snr", "snrs"), ("classes", "class_names"))
"""What each array may be called, in any letter case."""
X_FILE = re.compile(r"(.*[\W_])?x([\W_].*)?\.npy", re.IGNORECASE)

Contents = tuple[Iterable[str], Callable[[str], np.ndarray]]
"""The names of a file's arrays, and what reads one: only those that are wanted are read."""


def read_arrays(path: Path) -> Dataset:
    suffix = path.suffix.lower()
    try:
        present, read = READERS[suffix](path)
        spellings = {name.lower(): name for name in present}
        if not {"x", "y"} <= spellings.keys():
            raise ValueError(
                f"it needs arrays called X and Y, and has {', '.join(present) or 'none'}"
            )
        keys = [next((spellings[n] for n in names if n in spellings), None) for names in NAMES]
        if unused := [name for name in present if name not in keys]:
            console.print(
                f"{path.name}: only X, Y, Z and classes are used, not {', '.join(unused)}"
            )
        arrays = [read(key) if key else None for key in keys]
    except MemoryError:
        raise ParalimrError(f"dataset {path} is damaged, or too large for the memory") from None
    except Exception as error:  # a damaged archive can raise anything
        reason = first_line(error)
        if re.search("pickle|Python objects", reason):
            reason = "it holds Python objects, which can run code; save names with .astype(str)"
        raise ParalimrError(f"dataset {path} cannot be read: {reason}") from None
    return dataset_of(*arrays, path=path, is_matlab=suffix == ".mat")


def _npz(path: Path) -> Contents:
    archive = np.load(path)
    return archive.files, archive.__getitem__


def _npy(path: Path) -> Contents:
    """One array to a file, so the others lie beside it: train_X.npy has train_Y.npy."""
    if not (parts := X_FILE.fullmatch(path.name)):
        raise ValueError("give the file of X, named like X.npy or X_train.npy, with Y's beside it")
    beside = {file.name.lower(): file for file in path.parent.iterdir()}
    alike = f"{parts[1] or ''}*{parts[2] or ''}.npy".lower()
    # One list of classes may serve several sets.
    files = {name: beside.get(f"{name}.npy") for name in NAMES[-1]} | {
        name: beside[own]
        for names in NAMES
        for name in names
        if (own := alike.replace("*", name)) in beside
    }
    if "y" not in files:
        raise ValueError(f"there is no {alike.replace('*', 'Y')} beside it")
    present = {name: file for name, file in files.items() if file}
    return list(present), lambda name: np.load(present[name], mmap_mode="r")


def _mat(path: Path) -> Contents:
    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            names = [name for name in file if not name.startswith("#")]
        return names, partial(_from_mat_73, path)
    from scipy import io  # slow to import

    names = [name for name, _, _ in io.whosmat(path)]
    return names, lambda name: io.loadmat(path, variable_names=name, squeeze_me=True)[name]


def _from_mat_73(path: Path, name: str) -> np.ndarray:
    """From version 7.3 on, the file is HDF5, with the axes the other way round."""

    def value_of(node: Any) -> np.ndarray:
        values, kind = node[()].T, node.attrs.get("MATLAB_class")
        if kind == b"cell":
            return np.array([value_of(node.file[each]).item() for each in values.ravel()])
        if kind == b"char":
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
        if kind in (b"string", b"categorical"):
            raise ValueError(f"{name} is of MATLAB's {kind.decode()} type; save cellstr({name})")
        return values["real"] + np.complex64(1j) * values["imag"] if values.dtype.names else values

    with h5py.File(path, "r") as file:
        return value_of(file[name])


READERS = {".npz": _npz, ".npy": _npy, ".mat": _mat}
