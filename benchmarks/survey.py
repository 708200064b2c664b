"""How much of a band the survey finds and names.

python benchmarks/survey.py DATA [--parts NAMES] [--crowded FOLDER] [--seed S]

FOLDER is the `crowded` set of TorchSig scenes. `--faults` lists each signal that is not right.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

import scenes
from off_air import SETS, recordings
from paralimr import Recognizer, Surveyor
from paralimr_training.synthesis.bands.scenes import make_band
from scenes import Tally, Truth
from scoring import keep_compiled, label_of, verdicts_of


def rows_of(samples, rate, **settings):
    surveyor = Surveyor(sample_rate=rate, device="cpu", **settings)
    return [row for row in surveyor.push(samples) + surveyor.flush() if row.state == "closed"]


def named_from_true_box(samples, truth):
    """`classify`, given the signal's own stretch and band."""
    reach = 0.75 * (truth.high - truth.low) * np.array([-1, 1])
    recognizer = Recognizer(band=tuple(reach + (truth.low + truth.high) / 2), device="cpu")
    verdicts = verdicts_of(recognizer, samples[truth.start : truth.stop])
    return label_of(verdicts, 0, truth.stop - truth.start) in truth.accept


def real_scenes(arguments):
    signals, tally, from_boxes = scenes.real_signals(arguments.data), Tally(), []
    for number in range(arguments.scenes):
        samples, truths = scenes.real_scene(signals, [arguments.seed, number])
        tally.add(rows_of(samples, scenes.RATE), truths)
        from_boxes += [named_from_true_box(samples, truth) for truth in truths]
    print(
        f"scenes of {len(signals)} real signals: {tally}; true boxes name {np.mean(from_boxes):.1%}"
    )
    return tally


def unaltered_recordings(arguments):
    marked, boxed = Tally(), Tally()
    for entry, recording in recordings(arguments.data, SETS[1]):
        samples = np.concatenate([block for _, block in recording.stretches()])
        rows = rows_of(samples, recording.sample_rate, is_real=recording.datatype.is_real)
        boxed.add(rows, scenes.truths_in(entry), counts_false=False)
        if "noise" not in entry["accept"]:
            # The mark is a stretch of a signal that may go on, so rows are cut to it.
            start, stop = entry["signal"]
            spans = [
                (max(start, r.sample_start), min(stop, r.sample_start + r.sample_count), r)
                for r in rows
            ]
            cut = [r._replace(sample_start=a, sample_count=b - a) for a, b, r in spans if b > a]
            edges = (entry["offset"] - entry["width"] / 2, entry["offset"] + entry["width"] / 2)
            marked.add(cut, [Truth(start, stop, *edges, entry["accept"], entry["file"])], False)
    print(
        f"recordings: {marked.single} of {marked.signals} marked signals are one row and "
        f"{marked.named} are named; {boxed.found} of {boxed.signals} boxes are found"
    )
    marked.faults += boxed.faults
    return marked


def crowded(arguments):
    tally = Tally()
    for samples, rate, truths in scenes.torchsig_scenes(arguments.crowded):
        tally.add(rows_of(samples, rate), truths)
    print(f"TorchSig's crowded: {tally}")
    return tally


def empty_bands(arguments):
    """The detector's own generator, at a seed that it was not trained on."""
    rng, count, rows = np.random.default_rng([arguments.seed, 1 << 40]), 0, []
    surveyor = Surveyor(sample_rate=scenes.RATE, device="cpu")
    while count < arguments.empty_samples:
        scene = make_band(rng, is_empty=True, frames=16)
        if not scene.is_audio:
            found = surveyor.push(scene.samples) + surveyor.flush()
            rows += [row.label for row in found if row.state == "closed"]
            count += len(scene.samples)
    print(f"empty bands: {len(rows)} rows in {count:,} samples {dict(Counter(rows))}")


def channel_plans(arguments):
    tally = Tally()
    tally.add(rows_of(*(made := scenes.channel_grid(arguments.seed))[:2]), made[2])
    print(f"200 channels at 20 MS/s: {tally}")
    narrow = Tally()
    for seed in range(4):
        samples, rate, truths = scenes.narrow_signals([arguments.seed, seed])
        narrow.add(rows_of(samples, rate), truths)
    print(f"Morse and 100 Bd FSK at 2.4 MS/s: {narrow}")
    tally.faults += narrow.faults
    return tally


PARTS = {
    "scenes": real_scenes,
    "recordings": unaltered_recordings,
    "crowded": crowded,
    "empty": empty_bands,
    "channels": channel_plans,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds more-off-air/")
    parser.add_argument("--parts", default=",".join(PARTS))
    parser.add_argument("--crowded", type=Path)
    parser.add_argument("--scenes", type=int, default=20)
    parser.add_argument("--empty-samples", type=float, default=300e6)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--faults", action="store_true")
    arguments = parser.parse_args()
    keep_compiled()
    for part in arguments.parts.split(","):
        if part != "crowded" or arguments.crowded:
            tally = PARTS[part](arguments)
            if arguments.faults and tally:
                print(*(f"  {fault}" for fault in sorted(tally.faults)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
