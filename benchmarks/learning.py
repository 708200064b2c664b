"""Teaching `live` from recordings: what it gains, what it forgets, and how long it takes.

python benchmarks/learning.py FOLDER [--data DATA] [--parts one,lora,five,real,swaps]

Models and datasets stay in FOLDER, and a second run reuses them.
"""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from gnuradio import blocks, gr, paralimr

import captures
import off_air
from paralimr import load_model
from paralimr.engines import open_engine
from paralimr_training import recipes
from paralimr_training.datasets import open_dataset
from paralimr_training.scoring import evaluation
from paralimr_training.state.start import Start
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.teaching.clips import gather
from paralimr_training.teaching.lesson import trained
from paralimr_training.teaching.sources import open_sources


def paralimr_command(*arguments, out):
    """Seconds that it took, or None if its output was already there."""
    if out.is_file():
        return None
    start = time.perf_counter()
    command = [sys.executable, "-m", "paralimr_cli", *map(str, arguments), "--out", out]
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def old_classes(model, folder):
    """Accuracy by class on fresh generated windows, at every SNR."""
    paralimr_command("generate", "live", "--per-class", 40, "--seed", 77, out=folder / "fresh.h5")
    loaded, dataset = load_model(model), open_dataset(folder / "fresh.h5")
    report = evaluation.evaluate(
        loaded, open_engine(loaded, "cpu"), dataset, np.arange(len(dataset))
    )
    # Taking its own likeness out of unknown is a new class's purpose, so that is reported apart.
    return np.array([report["by_class"][name] for name in CLASSES if name != "unknown"]), report[
        "by_class"
    ]["unknown"]


def off_air_labels(model, data):
    every = (each for name in off_air.SETS for each in off_air.recordings(data, name))
    return {e["file"]: off_air.our_label(model, e, r) for e, r in every}


def print_changes(first, second, data):
    before, after = (off_air_labels(each, data) for each in (first, second))
    changed = [name for name in before if before[name] != after[name]]
    print(f"of {len(before)} real recordings, {len(changed)} change their label")
    for name in changed:
        print(f"  {name}: {before[name]} to {after[name]}")


def taught(base, name, folder, method):
    out = folder / f"{method}-{name}.pt"
    addition = f"{name}={captures.first_capture(name, folder)}"
    if method == "paralimr":
        if seconds := paralimr_command("learn", base, "--add", addition, out=out):
            print(f"learning {name} took {seconds:.0f} s")
    elif not out.exists():
        # Through the library, because the command refuses a model that has forgotten this much.
        recipe = replace(recipes.learn(), **recipes.METHODS[method], prime_head=False)
        model, footage = load_model(base), gather(open_sources([addition]))
        trained(Start.of(model, recipe, 0), model, footage, {}, recipe, "cpu")[0].save(out)
    return out


def one_class(folder, data, name="Barker"):
    model = taught("live", name, folder, "paralimr")
    (before, unknown_before), (after, unknown_after) = (
        old_classes(m, folder) for m in ("live", model)
    )
    print(f"{name} bursts of another capture named: {captures.share_named(model, name):.1%}")
    loss = 100 * (before - after)
    print(f"old classes lose {loss.mean():.2f} points on average, and at most {loss.max():.2f}")
    print(f"unknown: {unknown_before:.1%} before, {unknown_after:.1%} after")
    if data:
        print_changes("live", model, data)


def five_classes(folder, _data):
    before = old_classes("live", folder)[0].mean()
    for method in ("paralimr", "icarl", "finetune"):
        model = "live"
        for name in captures.KINDS:
            model = taught(model, name, folder, method)
        named = {name: f"{captures.share_named(model, name, 6):.0%}" for name in captures.KINDS}
        loss = 100 * (before - old_classes(model, folder)[0].mean())
        print(
            f"{method}: original classes lose {loss:.2f} points; bursts named {named}", flush=True
        )


def real_signals(folder, data):
    paralimr_command("generate", "live", "--per-class", 800, "--seed", 1, out=folder / "live.h5")
    order = ",".join(name for name in CLASSES if name != "4FSK")
    options = ["--data", folder / "live.h5", "--order", order, "--epochs", 2]
    paralimr_command("train", *options, out=folder / "no-4fsk")
    base, model = folder / "no-4fsk" / "model.pt", folder / "dmr.pt"
    paralimr_command(
        "learn", base, "--add", f"4FSK={data}/off-air/dmr_call_48k.sigmf-meta", out=model
    )
    print_changes(base, model, data)


def swap_often(count):
    """Whether every sample came through in order, and the memory in MB after each swap."""
    pattern = captures.capture(captures.KINDS["LoRa"], 0.2, 500e3, 0, 20, 0)[0]
    graph, classifier = gr.top_block(), paralimr.classifier(device="cpu")
    difference, worst = blocks.sub_cc(), blocks.probe_signal_f()
    throttle = blocks.throttle(gr.sizeof_gr_complex, 1e6)
    graph.connect(blocks.vector_source_c(pattern, True), throttle, classifier, difference)
    graph.connect(blocks.vector_source_c(pattern, True), (difference, 1))
    # One lost sample would put the two streams out of step for good.
    graph.connect(difference, blocks.complex_to_mag(), worst)
    graph.start()
    memory = []
    for number in range(count):
        name = ("rml2016", "live")[number % 2]
        classifier.set_model(name)
        while classifier.model_path() != load_model(name).path:
            time.sleep(0.02)
        time.sleep(0.1)
        memory.append(psutil.Process().memory_info().rss / 1e6)
    passed = worst.nitems_read(0)
    graph.stop()
    graph.wait()
    return worst.level() == 0 and passed > 0, passed, memory


def swaps(_folder, _data):
    in_step, passed, memory = swap_often(100)
    print(f"100 swaps over {passed:,} samples; none lost: {in_step}")
    print("memory in MB, by twenties:", np.reshape(memory, (5, 20)).mean(axis=1).round())


PARTS = {
    "one": one_class,
    "lora": partial(one_class, name="LoRa"),
    "five": five_classes,
    "real": real_signals,
    "swaps": swaps,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, help="holds off-air/")
    parser.add_argument("--parts", default=",".join(PARTS))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts.split(","):
        if part != "real" or arguments.data:
            PARTS[part](arguments.folder, arguments.data)


if __name__ == "__main__":
    main()
