"""Everything that is said of a GPU, beside plain PyTorch on the same card and beside the CPU.

python benchmarks/gpu.py [--parts inference,latency,swaps,survey,training]

It needs no GNU Radio. Its signals are generated.
"""

import argparse
import gc
import threading
import time
import timeit
from collections import Counter
from functools import cache

import numpy as np
import torch
from scipy import fft

import training
from paralimr import Surveyor, load_model
from paralimr.engines import open_engine, resolve_device
from paralimr.engines.torchscript_engine import load_module
from paralimr.recordings.recording import BLOCK_SAMPLES
from paralimr.windows import as_planes
from paralimr_training.synthesis import pulses, textbook
from paralimr_training.synthesis.presets import PRESETS

MODELS, SAMPLES, BAND_SAMPLES, SWAPS = ("rml2016", "live"), 1 << 26, 1 << 24, 100


def seconds_for(call, repeat=4):
    return min(timeit.repeat(call, number=1, repeat=repeat))


@cache
def windows_for(name):
    return np.concatenate([b.windows for b in PRESETS[name].blocks(20, 5, [8, 18])])


def inference():
    for name in MODELS:
        model, distinct = load_model(name), windows_for(name)
        window = model.card.window
        windows = as_planes(np.resize(distinct, (SAMPLES // window, window)))
        module, ours = load_module(model.archive, "cuda"), open_engine(model, "cuda")

        @torch.inference_mode()
        def plain(count, module=module, windows=windows):
            return [module(batch.cuda()).cpu() for batch in torch.from_numpy(windows).split(count)]

        theirs = min(
            seconds_for(lambda count=(1 << power) // window, run=plain: run(count))
            for power in (20, 22, 24)
        )
        own = seconds_for(lambda engine=ours, windows=windows: engine.logits(windows))
        engines = ours, open_engine(model, "cpu", "torchscript"), open_engine(model, "cpu")
        gpu, exact, int8 = (each.logits(as_planes(distinct)).argmax(axis=1) for each in engines)
        print(
            f"{name}, MS/s: plain {SAMPLES / theirs / 1e6:,.0f}, {ours.name} "
            f"{SAMPLES / own / 1e6:,.0f}, {theirs / own:.1f}×; of {len(gpu):,} labels, "
            f"{np.mean(gpu == exact):.2%} are float32's on the CPU and {np.mean(gpu == int8):.2%} "
            f"are {engines[2].name}'s"
        )


def latency():
    for name in MODELS:
        model = load_model(name)
        engines = [open_engine(model, device) for device in ("cuda", "cpu")]
        for samples in (1 << 12, 1 << 15, 1 << 18):
            shape = samples // model.card.window, model.card.window
            windows = as_planes(np.resize(windows_for(name), shape))
            gpu, cpu = (1e3 * seconds_for(lambda e=e, w=windows: e.logits(w), 30) for e in engines)
            print(f"{name}, {samples:,} samples, ms: GPU {gpu:.2f}, CPU {cpu:.2f}")


def swaps():
    """Another engine runs all the while, as a second block's would."""
    models = [load_model(name) for name in MODELS]
    probes = [as_planes(windows_for(name)[:400]) for name in MODELS]
    steady, faults, memory, is_over = open_engine(models[1], "cuda"), [], [], threading.Event()
    expected = [open_engine(models[0], "cuda").logits(probes[0]), steady.logits(probes[1])]

    def keep_running():
        while not is_over.wait(0.002):
            faults.append(not np.array_equal(steady.logits(probes[1]), expected[1]))

    (other := threading.Thread(target=keep_running)).start()
    start = time.perf_counter()
    try:
        for number in range(SWAPS):
            engine = open_engine(models[own := number % 2], "cuda")
            faults.append(not np.array_equal(engine.logits(probes[own]), expected[own]))
            memory.append(torch.cuda.memory_reserved() / 1e6)
        assert other.is_alive()
    finally:
        is_over.set()
        other.join()
    print(
        f"{SWAPS} swaps of {(time.perf_counter() - start) / SWAPS:.2f} s: {sum(faults)} of "
        f"{len(faults):,} answers changed; the GPU's memory after each fifth, MB: "
        + ", ".join(f"{each:,.0f}" for each in memory[SWAPS // 5 - 1 :: SWAPS // 5])
    )


def band(count, rng):
    """Each signal is on for a half or more of the time, and fills 0.3 to 2% of the band."""
    bins = np.zeros(BAND_SAMPLES, np.complex64)
    for centre in np.linspace(0.03, 0.97, count):
        name = rng.choice(["BPSK", "QPSK", "8PSK", "16QAM", "GMSK", "GFSK"])
        sent = textbook.transmit(name, BAND_SAMPLES >> rng.integers(3, 6), 0.35, rng)
        head, tail = (int(share * len(sent)) for share in rng.uniform(0.02, 0.25, 2))
        sent[:head] = sent[-tail:] = 0
        places = np.arange(len(sent)) - len(sent) // 2 + int(centre * BAND_SAMPLES)
        bins[places % BAND_SAMPLES] += fft.fftshift(fft.fft(sent, norm="forward"))
    return fft.ifft(bins, norm="forward") + pulses.white_noise(rng, BAND_SAMPLES) / 2


def surveyed(surveyor, samples):
    surveyor.skip_to(0)
    rows = [row for part in samples.reshape(-1, BLOCK_SAMPLES) for row in surveyor.push(part)]
    closed = (row for row in rows + surveyor.flush() if row.state == "closed")
    return Counter((row.label, round(sum(row.band) / 2, 2)) for row in closed)


def survey():
    rng = np.random.default_rng(0)
    bands = {count: band(count, rng) for count in (0, 12)}
    for rate in (2.4e6, 20e6):
        surveyors = [Surveyor(sample_rate=rate, device=device) for device in ("cuda", "cpu")]
        for count, samples in bands.items():
            gpu, cpu = (surveyed(each, samples) for each in surveyors)
            rates = [
                BAND_SAMPLES / 1e6 / seconds_for(lambda s=each, b=samples: surveyed(s, b), 2)
                for each in surveyors
            ]
            print(
                f"one surveyor, {count} signals at {rate / 1e6:g} MS/s: GPU {rates[0]:.0f} MS/s, "
                f"CPU {rates[1]:.0f}; {gpu.total()} and {cpu.total()} rows, "
                f"{(gpu & cpu).total()} with the same label and place"
            )


PARTS = {each.__name__: each for each in (inference, latency, swaps, survey)}
PARTS["training"] = lambda: training.compare("cuda")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default=",".join(PARTS))
    parts = parser.parse_args().parts.split(",")
    print(torch.cuda.get_device_name(resolve_device("cuda")), "with PyTorch", torch.__version__)
    for part in parts:
        PARTS[part]()
        gc.collect()
