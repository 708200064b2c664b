"""Recordings from real receivers, classified whole, with AWN beside us.

python benchmarks/off_air.py DATA [--model MODEL]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.signal import hilbert

from awn import Awn
from paralimr import NOISE, Recognizer
from paralimr.recordings import open_recording, recognize
from scoring import AWN_NAMES, awn_label, keep_compiled, label_of, overlap, tuned_awn_labels

SETS = ("off-air", "more-off-air")


def recordings(data, name="off-air"):
    for entry in json.loads((data / name / "manifest.json").read_bytes()):
        yield entry, open_recording(data / name / entry["file"], sample_rate=entry["sample_rate"])


def samples_of(recording):
    """Audio as an analytic signal."""
    samples = np.concatenate([block for _, block in recording.stretches()])
    return hilbert(samples.real).astype(np.complex64) if recording.datatype.is_real else samples


def verdicts_on(model, recording):
    keep_compiled(model)
    recognizer = Recognizer(
        model, sample_rate=recording.sample_rate, is_real=recording.datatype.is_real, device="cpu"
    )
    return list(recognize(recording, recognizer))


def our_label(model, entry, recording):
    return label_of(verdicts_on(model, recording), *entry["signal"]) or NOISE


def band_of(model, entry, recording):
    """The centre and width in cycles a sample: as marked, or else as we measure them."""
    if "offset" in entry:
        return entry["offset"], entry["width"]
    recording = recording.restated(recording.sample_rate or 1e6, None)
    found = [verdict for verdict in verdicts_on(model, recording) if verdict.bandwidth]
    best = max(found, key=lambda verdict: overlap(verdict, *entry["signal"]))
    return best.frequency_offset / recording.sample_rate, best.bandwidth / recording.sample_rate


def score(data, name, model, awn):
    ours, shared, untuned, tuned = [], [], [], []
    for entry, recording in recordings(data, name):
        if not (accept := entry["accept"]):
            continue
        label = our_label(model, entry, recording)
        ours.append(label in accept)
        if label not in accept:
            print(f"  {entry['file']:36}{'/'.join(accept):14}called {label}")
        if awn and set(accept) & set(AWN_NAMES.values()):
            samples, band = samples_of(recording), band_of(model, entry, recording)
            shared.append(ours[-1])
            untuned.append(awn_label(awn, samples, *entry["signal"]) in accept)
            tuned.append(
                [n in accept for n in tuned_awn_labels(awn, samples, *entry["signal"], *band)]
            )
    print(f"{name}: ours {sum(ours)} of {len(ours)}")
    if awn:
        print(
            f"  of the {len(shared)} whose class AWN has: ours {sum(shared)}, AWN "
            f"{np.sum(tuned, axis=0).max()} tuned and {sum(untuned)} untuned"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds off-air/, more-off-air/, reference-models/")
    parser.add_argument("--model", default="live")
    parser.add_argument("--no-awn", action="store_true")
    arguments = parser.parse_args()
    awn = (
        None if arguments.no_awn else Awn(arguments.data / "reference-models/awn-rml2018.01a.onnx")
    )
    for name in SETS:
        score(arguments.data, name, arguments.model, awn)


if __name__ == "__main__":
    main()
