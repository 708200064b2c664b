"""The toolkit's smaller jobs, at the usual size and at a tenth of it.

python benchmarks/toolkit.py
"""

import pickle
import tempfile
import time
from pathlib import Path

import numpy as np

from metering import seconds_and_megabytes
from paralimr_training.datasets import open_dataset
from paralimr_training.method.memory import herd


def report(title, *arguments):
    print("{:44}{:6.2f} s{:6.0f} MB".format(title, *seconds_and_megabytes(*arguments)), flush=True)


def as_pickle(source, path):
    dataset = open_dataset(source)
    groups = {
        (name, snr): dataset.read(np.flatnonzero((dataset.labels == n) & (dataset.snrs == snr)))
        for n, name in enumerate(dataset.classes)
        for snr in range(-20, 20, 2)
    }
    path.write_bytes(pickle.dumps(groups, 2))


def main():
    report("--help", "--help")
    report("info live", "info", "live")
    with tempfile.TemporaryDirectory() as folder:
        for per_class in (100, 1000):
            data, size = Path(folder, f"{per_class}.h5"), f"{220 * per_class:,} windows"
            options = ["--per-class", per_class, "--seed", 1, "--out", data]
            report(f"generate rml2016, {size}", "generate", "rml2016", *options)
            report(f"evaluate, HDF5, {size}", "evaluate", "rml2016", data)
            as_pickle(data, pickled := data.with_suffix(".pkl"))
            report(f"evaluate, pickle, {size}", "evaluate", "rml2016", pickled)
    for count in (8400, 84_000):
        features = np.random.default_rng(0).standard_normal((count, 64), dtype=np.float32)
        start = time.perf_counter()
        herd(features, 480)
        print(f"{f'herding 480 of {count:,}':44}{time.perf_counter() - start:6.2f} s")


if __name__ == "__main__":
    main()
