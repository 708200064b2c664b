"""RML2016.10a, 10b and 04C: a pickle of {(class, SNR): float32 [count, 2, 128]}, bare or packed."""

import tarfile
import zipfile
from pathlib import Path, PurePosixPath

import numpy as np

from paralimr import ParalimrError
from paralimr.errors import first_line
from paralimr_training.datasets.dataset import Dataset
from paralimr_training.datasets.safe_pickle import PickledArray, load_arrays

MAX_PICKLE_BYTES = 8 << 30
"""RML2016.10b, the largest, is 3.5 GB."""


def read_rml2016(path: Path) -> Dataset:
    try:
        groups = _groups(load_arrays(_pickle_bytes(path)))
    except MemoryError:
        raise ParalimrError(f"dataset {path} is damaged, or too large for the memory") from None
    except Exception as error:  # a damaged pickle or archive can raise anything
        raise ParalimrError(
            f"{path} is neither an HDF5 dataset nor a readable RadioML pickle: {first_line(error)}"
        ) from None
    # Sorted, so that copies saved in another order have the same rows and the same splits.
    keys = sorted(groups)
    classes = tuple(sorted({name for name, _ in keys}))
    counts = [len(groups[key]) for key in keys]
    windows = np.concatenate([groups.pop(key) for key in keys], dtype=np.float32)
    return Dataset(
        path=path,
        classes=classes,
        window=windows.shape[2],
        labels=np.repeat([classes.index(name) for name, _ in keys], counts),
        snrs=np.repeat(np.array([snr for _, snr in keys], np.float32), counts),
        fetch=windows.__getitem__,
    )


def _pickle_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        start = file.read(4)
    if start == b"PK\x03\x04":
        with zipfile.ZipFile(path) as zipped:
            sizes = {entry.filename: entry.file_size for entry in zipped.infolist()}
            return zipped.read(_only_pickle(sizes))
    if start[:1] in b"(}\x80" or not tarfile.is_tarfile(path):
        _check_size(path.stat().st_size)
        return path.read_bytes()
    # One pass: going back in a bzip2 stream means unpacking it again.
    sizes, content = {}, b""
    with tarfile.open(path, "r|*") as packed:
        for member in packed:
            if _is_pickle(member.name) and (unpacked := packed.extractfile(member)):
                sizes[member.name] = member.size
                _only_pickle(sizes)
                content = unpacked.read()
    _only_pickle(sizes)
    return content


def _is_pickle(name: str) -> bool:
    member = PurePosixPath(name)
    return member.suffix in (".pkl", ".dat", ".pickle") and not member.name.startswith("._")


def _only_pickle(sizes: dict[str, int]) -> str:
    names = list(filter(_is_pickle, sizes))
    if len(names) != 1:
        raise ValueError(f"the archive must hold one .pkl or .dat file, not {len(names)}")
    _check_size(sizes[names[0]])
    return names[0]


def _check_size(size: int) -> None:
    if size > MAX_PICKLE_BYTES:
        raise ValueError(f"it is over the limit of {MAX_PICKLE_BYTES >> 30} GiB for a pickle")


def _groups(content: object) -> dict[tuple[str, float], np.ndarray]:
    if not isinstance(content, dict) or not content:
        raise ValueError("it does not hold a dictionary of windows")
    groups = {}
    for key, value in content.items():
        if not (isinstance(key, tuple) and len(key) == 2 and isinstance(value, PickledArray)):
            raise ValueError(f"its entry {key!r} is not (class, SNR): array")
        if value.array.ndim != 3 or value.array.shape[1] != 2 or value.array.dtype.kind == "U":
            raise ValueError(f"its entry {key!r} has shape {value.array.shape}, not [count, 2, N]")
        name, snr = key
        groups[name.decode() if isinstance(name, bytes) else str(name), float(snr)] = value.array
    if len({array.shape[2] for array in groups.values()}) != 1:
        raise ValueError("its windows differ in length")
    return groups
