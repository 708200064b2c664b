"""The replica's fidelity, and accuracy on genuine RadioML windows through command and flowgraph.

python benchmarks/radioml.py DATA [--run FOLDER]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from gnuradio import blocks

from awn import Awn
from companion import ROOT, compiled
from paralimr import load_model
from paralimr.engines import open_engine
from paralimr.windows import as_planes
from paralimr_training.datasets import open_dataset
from paralimr_training.scoring import evaluation
from paralimr_training.synthesis import rml2016, rml2018

LOW_SNRS = (-4, -2, 0)


def replica_fidelity(awn, genuine, per_class):
    """AWN's accuracy on the replica at labels from 0 up, and beside the genuine data below."""
    scores = {
        (name, snr): np.mean(
            awn.labels(as_planes(rml2016.make_windows(name, snr, per_class, 0))) == name
        )
        for name in rml2016.CLASSES
        for snr in range(-4, 20, 2)
    }
    right = (
        awn.labels(genuine.read(np.arange(len(genuine))))
        == np.array(genuine.classes)[genuine.labels]
    )
    groups = {
        snr: [(genuine.labels == n) & (genuine.snrs == snr) for n in range(len(genuine.classes))]
        for snr in LOW_SNRS
    }
    return {
        "overall": np.mean([score for (_, snr), score in scores.items() if snr >= 0]),
        "WBFM": np.mean([scores["WBFM", snr] for snr in range(0, 20, 2)]),
        "replica": [np.mean([scores[name, snr] for name in genuine.classes]) for snr in LOW_SNRS],
        "genuine": [np.mean([right[rows].mean() for rows in groups[snr]]) for snr in LOW_SNRS],
        "genuine overall": right[genuine.snrs >= 0].mean(),
    }


def rml2018_scores(awn):
    """AWN's accuracy on the RML2018 replica at three labels."""
    return [
        np.mean(
            [
                awn.labels(as_planes(rml2018.make_block(label, snr, 30, 0).windows)) == name
                for label, name in enumerate(rml2018.CLASSES)
            ]
        )
        for snr in (0, 10, 24)
    ]


def accuracy(model_name, dataset, engine="auto"):
    model = load_model(model_name)
    rows = evaluation.rows_to_score(model, dataset, min_snr=0)
    return evaluation.evaluate(model, open_engine(model, "cpu", engine), dataset, rows)["accuracy"]


def through_flowgraph(model_path, dataset, folder, repeats=1, emit="every"):
    """The tags' accuracy on the test windows, and MS/s, in the example as grcc compiles it."""
    rows = evaluation.rows_to_score(load_model(model_path), dataset, min_snr=0)
    recording = folder / "windows.cf32"
    recording.write_bytes(dataset.read(rows).transpose(0, 2, 1).tobytes() * repeats)
    example = compiled(ROOT / "examples/classify_recording.grc", folder)
    graph = example(recording=str(recording), model=str(model_path), emit=emit)
    graph.printer.set_display(False)
    sink = blocks.vector_sink_c()
    if repeats == 1:
        graph.connect(graph.classifier, sink)
    start = time.perf_counter()
    graph.run()
    rate = repeats * len(rows) * dataset.window / (time.perf_counter() - start) / 1e6
    labels = [str(tag.value) for tag in sink.tags() if str(tag.key) == "modulation"]
    truth = np.array(dataset.classes)[dataset.labels[rows]]
    return (np.mean(truth == labels) if repeats == 1 else None), rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds rml/ and reference-models/")
    parser.add_argument("--run", type=Path, default=Path("runs/genuine"), help="made or resumed")
    arguments = parser.parse_args()
    subset = arguments.data / "rml/RML2016.04C-subset.pkl"
    genuine = open_dataset(subset)
    awn = Awn(arguments.data / "reference-models/awn-rml2016.10a.onnx")
    for name, value in replica_fidelity(awn, genuine, 1000).items():
        print(f"AWN, {name}: {np.round(100 * np.array(value), 1)}")
    scores = rml2018_scores(Awn(arguments.data / "reference-models/awn-rml2018.01a.onnx"))
    print(f"AWN, RML2018 replica at 0, 10 and 24: {np.round(100 * np.array(scores), 1)}")
    print(f"bundled rml2016 on the genuine subset: {accuracy('rml2016', genuine):.2%}")
    trainer = ROOT / "python_training/train_incremental.py"
    command = [sys.executable, trainer, "--data", subset, "--out", arguments.run]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    model = arguments.run / "model.pt"
    print(f"trained on it, test split, float32: {accuracy(model, genuine, 'torchscript'):.2%}")
    with tempfile.TemporaryDirectory() as folder:
        tagged, _ = through_flowgraph(model, genuine, Path(folder))
        print(f"the same windows, tags from {load_model(model).card.precision}: {tagged:.2%}")
        for emit in ("every", "change"):
            rate = through_flowgraph(model, genuine, Path(folder), 100, emit)[1]
            print(f"emit={emit}: {rate:.1f} MS/s")


if __name__ == "__main__":
    main()
