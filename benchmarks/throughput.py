"""MS/s through one flowgraph, every window classified: our block beside the alternatives.

python benchmarks/throughput.py [--models rml2016,live]

A is TorchScript window by window, B is TorchScript batched, C is ONNX Runtime in float32, and D is
ONNX Runtime on our own int8 graph. Each gets the best of its thread counts and call sizes. A shared
machine's speed changes from one second to the next, so all then take turns, for several rounds.

To hold OpenVINO and PyTorch to AVX2, set ONEDNN_MAX_CPU_ISA=AVX2, ATEN_CPU_CAPABILITY=avx2 and
MKL_ENABLE_INSTRUCTIONS=AVX2. ONNX Runtime has no such setting.
"""

import argparse
import itertools
import timeit
from functools import partial
from unittest import mock

import numpy as np
from gnuradio import blocks, gr, paralimr

import baselines
from paralimr import load_model
from paralimr.engines import ReopeningEngine, open_engine
from paralimr.windows import as_planes
from paralimr_training.export.graph import onnx_graph
from paralimr_training.synthesis.presets import PRESETS
from radio import median_rate, rate

THREADS, CALL_SAMPLES = (1, 2), (4096, 16384, 32768, 65536, 131072)
ROUNDS = 7


def best_baseline(make_logits, window, samples, call_sizes):
    """What makes its block, and its settings in words."""
    ready = {threads: make_logits(window, threads) for threads in THREADS}
    makers = {
        (threads, size): partial(baselines.Baseline, ready[threads], window, size)
        for threads, size in itertools.product(THREADS, call_sizes)
    }
    trials = [[rate(make(), samples, 0.2) for make in makers.values()] for _ in range(2)]
    best = list(makers)[np.max(trials, axis=0).argmax()]
    return makers[best], f"{best[0]} threads, calls of {best[1]}"


def compare(name):
    model, preset = load_model(name), PRESETS[name]
    # One class at a time at a high SNR, so that labels change as seldom as on the air.
    parts = [block.windows for block in preset.blocks((1 << 15) // preset.WINDOW, 9, [18])]
    samples, window = np.concatenate(parts).ravel(), preset.WINDOW
    classifier = baselines.float_classifier(name)
    rivals = {
        "A": (partial(baselines.torchscript, classifier, one_by_one=True), CALL_SAMPLES[1:2]),
        "B": (partial(baselines.torchscript, classifier), CALL_SAMPLES),
        "C": (partial(baselines.onnx_runtime, onnx_graph(classifier, window)), CALL_SAMPLES),
        "D": (partial(baselines.onnx_runtime, model.graph), CALL_SAMPLES),
    }
    if name == "rml2016":
        paper = partial(baselines.torchscript, baselines.float_classifier("paper"))
        rivals["B, the paper's encoder"] = (paper, CALL_SAMPLES[1:4])
    ours = partial(paralimr.classifier, name, tune=False, device="cpu")
    makers = {"ours": ours, "ours, emit=every": partial(ours, emit="every")}
    for title, (make_logits, sizes) in rivals.items():
        make, settings = best_baseline(make_logits, window, samples, sizes)
        makers[f"{title} ({settings})"] = make
    kept = ours()  # so that each round need not compile the graph again
    rates = np.array([[rate(m(), samples, 0.4) for m in makers.values()] for _ in range(ROUNDS)])
    print(kept.model_path().stem, model.card.precision, sep=", ")
    for title, own in zip(makers, rates.T, strict=True):
        print(f"  {title}: {np.median(own):.1f}; ours is {np.median(rates[:, 0] / own):.1f}×")

    engine, windows = open_engine(model, "cpu"), as_planes(np.tile(np.concatenate(parts), (8, 1)))
    alone = 8 * len(samples) / min(timeit.repeat(lambda: engine.logits(windows), number=1)) / 1e6

    def no_inference(_engine, windows):
        return np.zeros((len(windows), len(model.card.classes)), np.float32)

    with mock.patch.object(ReopeningEngine, "logits", no_inference):
        plumbing = median_rate(ours, samples)
    copying = median_rate(lambda: blocks.copy(gr.sizeof_gr_complex), samples)
    print(
        f"  bounds: engine alone {alone:.1f}, block without it {plumbing:.0f}, copy {copying:.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="rml2016,live")
    for bundled in parser.parse_args().models.split(","):
        compare(bundled)
