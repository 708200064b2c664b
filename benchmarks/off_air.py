"""Recordings from real receivers, classified whole, with AWN beside us.

python benchmarks/off_air.py DATA [--model MODEL]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.signal import hilbert

from awn import Awn
from paralimr import Recognizer
from paralimr.recordings import open_recording, recognize
from scoring import AWN_NAMES, awn_label, label_of


def recordings(data):
    folder = data / "off-air"
    for entry in json.loads((folder / "manifest.json").read_bytes()):
        yield entry, open_recording(folder / entry["file"], sample_rate=entry["sample_rate"])


def our_label(model, entry, recording):
    recognizer = Recognizer(
        model, sample_rate=recording.sample_rate, is_real=recording.datatype.is_real, device="cpu"
    )
    return label_of(recognize(recording, recognizer), *entry["signal"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds off-air/ and reference-models/")
    parser.add_argument("--model", default="live")
    arguments = parser.parse_args()
    awn = Awn(arguments.data / "reference-models/awn-rml2018.01a.onnx")
    ours, theirs = [], []
    print(f"{'recording':34}{'truth':12}{'ours':10}AWN")
    for entry, recording in recordings(arguments.data):
        label, rival = our_label(arguments.model, entry, recording), "lacks the class"
        ours.append(label in entry["accept"])
        if set(entry["accept"]) & set(AWN_NAMES.values()):
            samples = np.concatenate([block for _, block in recording.stretches()])
            if recording.datatype.is_real:
                samples = hilbert(samples.real)
            rival = awn_label(awn, samples, *entry["signal"])
            theirs.append(rival in entry["accept"])
        print(f"{entry['file']:34}{'/'.join(entry['accept']):12}{label or 'none':10}{rival}")
    print(f"\nours {sum(ours)} of {len(ours)}; AWN {sum(theirs)} of {len(theirs)}")


if __name__ == "__main__":
    main()
