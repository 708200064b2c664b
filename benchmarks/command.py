"""`paralimr classify` on a band of five FM stations, against the block, and on a huge file.

python benchmarks/command.py [--gigabytes 10]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pmt
from gnuradio import blocks, gr, paralimr

import gr_signals
from metering import seconds_and_megabytes
from paralimr.recordings import open_recording

RATE = 2.4e6
STATIONS = (-900e3, -400e3, -200e3, 300e3, 800e3)
CLASSIFY = [sys.executable, "-m", "paralimr_cli", "classify"]


def classify(path, *options):
    command = [*CLASSIFY, path, "--rate", str(RATE), "--json", *options]
    return list(map(json.loads, subprocess.check_output(command).splitlines()))


def stations_heard(verdicts):
    """The share of the samples for each label and nearest station."""
    counts = Counter()
    for verdict in verdicts:
        offset = verdict.get("frequency_offset", np.inf)
        station = next((s for s in STATIONS if abs(s - offset) < 50e3), None)
        counts[verdict["label"], station] += verdict["sample_count"]
    return {key: count / counts.total() for key, count in counts.most_common()}


def block_verdicts(path):
    samples = np.concatenate([block for _, block in open_recording(path).stretches()])
    graph, store = gr.top_block(), blocks.message_debug()
    classifier = paralimr.classifier(sample_rate=RATE, emit="every", overload="wait", device="cpu")
    graph.connect(blocks.vector_source_c(samples), classifier)
    graph.msg_connect(classifier, "verdicts", store, "store")
    graph.run()
    return [pmt.to_python(store.get_message(n)) for n in range(store.num_messages())]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "band.cu8")
        gr_signals.fm_band(np.random.default_rng(0), STATIONS, 2).tofile(path)
        verdicts = classify(path)
        print("whole band:", stations_heard(verdicts))
        for station in STATIONS:
            band = f"--band={station - 100e3}:{station + 100e3}"
            print(f"{band}:", stations_heard(classify(path, band)))
        print("the block gives the same verdicts:", block_verdicts(path) == verdicts)
        samples = np.concatenate([block for _, block in open_recording(path).stretches()])
        large = Path(folder, "large.cf32")
        for size in (1e6, arguments.gigabytes * 1e8, arguments.gigabytes * 1e9):
            with large.open("ab") as file:
                while file.tell() < size:
                    samples[: int(size - file.tell()) // 8 + 1].tofile(file)
            seconds, megabytes = seconds_and_megabytes("classify", large, "--rate", RATE)
            print(
                f"{size / 1e9:g} GB of cf32: {seconds:.1f} s, {size / 8e6 / seconds:.1f} MS/s, "
                f"peak memory {megabytes:.0f} MB, on {os.cpu_count()} cores"
            )


if __name__ == "__main__":
    main()
