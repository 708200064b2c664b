"""Datasets: labelled windows, whatever file they come from."""

from pathlib import Path

import h5py

from paralimr import ParalimrError
from paralimr_training.datasets.array_files import READERS, read_arrays
from paralimr_training.datasets.dataset import Dataset
from paralimr_training.datasets.hdf5 import read_hdf5
from paralimr_training.datasets.rml2016 import read_rml2016

__all__ = ["Dataset", "open_dataset"]


def open_dataset(path: Path) -> Dataset:
    """Open arrays, an HDF5 file in RML2018's layout, or RML2016 in any of its forms."""
    if not path.is_file():
        raise ParalimrError(f"dataset {path} not found")
    if path.suffix.lower() in READERS:
        return read_arrays(path)
    return read_hdf5(path) if h5py.is_hdf5(path) else read_rml2016(path)
