"""Peak memory of a 12 + 6 + 6 run on a file with RML2018's own layout and size, one epoch a stage.

python benchmarks/large_dataset.py FOLDER [--per-class 4096]

The file repeats a few replica windows, so the accuracy means nothing. It takes 21 GB.
"""

import argparse
import itertools
from pathlib import Path

import h5py
import numpy as np

from metering import seconds_and_megabytes
from paralimr_training.synthesis import rml2018


def write(path, per_class):
    groups = list(itertools.product(range(len(rml2018.CLASSES)), rml2018.SNR_LABELS))
    labels, snrs = np.repeat(groups, per_class, axis=0).T
    with h5py.File(path, "w-") as file:
        file["Y"], file["Z"] = np.eye(len(rml2018.CLASSES), dtype=np.int64)[labels], snrs[:, None]
        samples = file.create_dataset("X", (len(labels), 1024, 2), np.float32)
        for number, (label, snr) in enumerate(groups):
            few = rml2018.make_block(label, snr, 10, 0).windows.view(np.float32)
            rows = slice(number * per_class, (number + 1) * per_class)
            samples[rows] = np.resize(few, (per_class, 1024, 2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--per-class", type=int, default=4096)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    write(data := arguments.folder / "large.hdf5", arguments.per_class)
    seconds, megabytes = seconds_and_megabytes(
        "train", "--data", data, "--out", arguments.folder / "run", "--epochs", 1
    )
    print(f"{data.stat().st_size / 1e9:.1f} GB: {seconds:.0f} s, peak {megabytes / 1e3:.1f} GB")
    data.unlink()
