"""The default block beside a radio: its cost, rate, delay, idle cost and behaviour under overload.

python benchmarks/real_time.py
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from gnuradio import blocks, gr, paralimr

from radio import SIGNALS, channel, median_rate, on_the_air
from survey_speed import cost_of


def idle_share():
    graph, classifier = gr.top_block(), paralimr.classifier(device="cpu")
    reading, writing = os.pipe()
    graph.connect(blocks.file_descriptor_source(8, reading), classifier)
    graph.start()
    os.write(writing, channel(5)[:100_000].tobytes())
    time.sleep(1)
    before = time.process_time()
    time.sleep(3)
    used = time.process_time() - before
    os.close(writing)
    graph.wait()
    return used / 3


def small_file_seconds(samples):
    with tempfile.TemporaryDirectory() as folder:
        samples[:100_000].tofile(path := Path(folder, "small.cf32"))
        times = []
        for _ in range(5):
            start = time.perf_counter()
            subprocess.check_output([sys.executable, "-m", "paralimr_cli", "classify", path])
            times.append(time.perf_counter() - start)
    return np.median(times)


def yardsticks(samples):
    """The processor time of a flowgraph with the block, in plain spectrograms."""
    # A block that nobody refers to would compile its networks anew for each run.
    graph, classifier = gr.top_block(), paralimr.classifier(device="cpu")
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file.name)
        source = blocks.file_source(gr.sizeof_gr_complex, file.name)
    graph.connect(source, classifier, blocks.null_sink(8))

    def run(_):
        source.seek(0, 0)
        graph.run()

    return cost_of(run, [samples])[0]


def main():
    channels = {name: channel(samples_per_symbol) for name, samples_per_symbol in SIGNALS.items()}
    rates = {}
    for name, samples in channels.items():
        rates[name] = median_rate(lambda: paralimr.classifier(device="cpu"), samples)
        *_, skipped, delays = on_the_air(samples, 2.4e6, 15 if "200" in name else 5)
        median, late = np.percentile(delays, [50, 99]) * 1e3
        print(
            f"{name}: {yardsticks(samples):.1f} yardsticks, {rates[name]:.1f} MS/s; at 2.4 "
            f"MS/s {skipped} skipped, delay {median:.1f} ms, 99% within {late:.1f} ms",
            flush=True,
        )
    print(f"idle: {idle_share():.2%} of a core")
    offered = 2e6 * rates["a quarter"]
    radio, passed, covered, skipped, _ = on_the_air(channels["a quarter"], offered, 5)
    print(
        f"offered {offered / 1e6:.1f} MS/s: sent {radio.sent:,}, passed {passed:,}, in verdicts "
        f"{covered:,} + skipped {skipped:,} = {covered + skipped:,}; the radio was at most "
        f"{1e3 * radio.worst_backlog:.0f} ms behind"
    )
    print(f"classify on 100,000 samples: {small_file_seconds(channels['a quarter']):.2f} s")


if __name__ == "__main__":
    main()
