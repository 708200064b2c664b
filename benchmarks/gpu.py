"""Inference from host memory, and training, beside plain PyTorch on the same card.

python benchmarks/gpu.py

It needs neither GNU Radio nor OpenVINO.
"""

import timeit

import numpy as np
import torch

import training
from paralimr import load_model
from paralimr.engines import open_engine, resolve_device
from paralimr.engines.torchscript_engine import load_module
from paralimr.windows import as_planes
from paralimr_training.synthesis.presets import PRESETS

SAMPLES = 1 << 26


def rate(call):
    return SAMPLES / min(timeit.repeat(call, number=1, repeat=4)) / 1e6


def inference(name):
    model, preset = load_model(name), PRESETS[name]
    distinct = np.concatenate([block.windows for block in preset.blocks(10, 5, [8, 18])])
    windows = as_planes(np.resize(distinct, (SAMPLES // preset.WINDOW, preset.WINDOW)))
    module, ours = load_module(model.archive, "cuda"), open_engine(model, "cuda")

    @torch.inference_mode()
    def plain(batch_samples):
        batches = torch.from_numpy(windows).split(batch_samples // preset.WINDOW)
        return [module(batch.cuda()).cpu() for batch in batches]

    theirs = max(rate(lambda size=1 << power: plain(size)) for power in (18, 20, 22))
    own = rate(lambda: ours.logits(windows))
    labels = [
        engine.logits(as_planes(distinct)).argmax(axis=1)
        for engine in (ours, open_engine(model, "cpu", "torchscript"))
    ]
    print(
        f"{name}, MS/s: plain {theirs:.0f}, {ours.name} {own:.0f}, {own / theirs:.1f}×; "
        f"{np.mean(np.equal(*labels)):.2%} of labels are the CPU's",
        flush=True,
    )


if __name__ == "__main__":
    print(torch.cuda.get_device_name(resolve_device("cuda")))
    for bundled in ("rml2016", "live"):
        inference(bundled)
    training.compare("cuda")
