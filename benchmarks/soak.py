"""Days of a radio's life, as fast as the block will take them.

python benchmarks/soak.py [--samples 5e9] [--cycles 200]
"""

import argparse
import os
import time

import numpy as np
import pmt
import psutil
from gnuradio import blocks, gr, paralimr

import captures

MODELS = ("rml2016", "live")
PATTERN_SAMPLES = 1 << 22


def pattern():
    """Bursts in noise, with NaN and infinity, and two retunes."""
    samples = np.zeros(PATTERN_SAMPLES, np.complex64)
    samples.view(np.float32)[:] = np.random.default_rng(0).normal(0, 0.01, 2 * len(samples))
    burst = captures.capture(captures.KINDS["Barker"], 0.01, 1e6, 2e5, 30, 0)
    samples[500_000:][: len(burst[0])] += burst[0]
    samples[1_000_000:1_000_050], samples[3_000_001] = np.nan, np.inf
    tags = [
        gr.python_to_tag((offset, pmt.intern("rx_freq"), pmt.from_double(hertz), pmt.PMT_F))
        for offset, hertz in ((10, 1e8), (2_000_003, 2e8))
    ]
    return samples, tags


class Auditor(gr.sync_block):
    """Compares every sample, bit for bit, and every tag's place with what was sent."""

    def __init__(self, samples):
        gr.sync_block.__init__(self, "auditor", [np.complex64], None)
        self.expected = np.tile(samples, 2).view(np.uint64)
        self.count = self.faults = self.verdicts = self.retunes = 0

    def work(self, input_items, _outputs):
        got = input_items[0].view(np.uint64)
        self.faults += not np.array_equal(
            got, self.expected[self.count % PATTERN_SAMPLES :][: len(got)]
        )
        for tag in self.get_tags_in_window(0, 0, len(got)):
            if str(tag.key) == "modulation_info":
                self.verdicts += 1
                self.faults += pmt.to_python(tag.value)["sample_start"] != tag.offset
            elif str(tag.key) == "rx_freq":
                self.retunes += 1
                self.faults += tag.offset % PATTERN_SAMPLES not in (10, 2_000_003)
        self.count += len(got)
        return len(got)


def repeating(samples, tags):
    return blocks.vector_source_c(samples, True, tags=tags)


def soak(count, seconds_between_swaps=2.0):
    """The auditor, and the memory in MB at each swap."""
    samples, tags = pattern()
    graph, auditor = gr.top_block(), Auditor(samples)
    classifier = paralimr.classifier(sample_rate=1e6, tune=True, overload="wait", device="cpu")
    graph.connect(repeating(samples, tags), blocks.head(8, count), classifier, auditor)
    graph.start()
    memory, before = [], -1
    while before < auditor.count < count or not auditor.count:
        before = auditor.count
        time.sleep(seconds_between_swaps)
        classifier.set_model(MODELS[len(memory) % 2])
        memory.append(psutil.Process().memory_info().rss / 1e6)
    graph.wait()
    return auditor, memory


def cycle(count):
    """Start, lock, unlock and stop one graph of four classifiers. Return the threads left over."""
    graph, samples = gr.top_block(), pattern()[0][480_000:700_000]
    source, probes = (
        blocks.vector_source_c(samples, True),
        [blocks.probe_signal_c() for _ in range(4)],
    )
    classifiers = [paralimr.classifier(MODELS[number % 2], device="cpu") for number in range(4)]
    for classifier, probe in zip(classifiers, probes, strict=True):
        graph.connect(source, classifier, probe)
    threads = []
    for _ in range(count + 1):
        graph.start()
        graph.lock()
        graph.unlock()
        while not all(probe.nitems_read(0) for probe in probes):
            time.sleep(0.002)
        graph.stop()
        graph.wait()
        time.sleep(0.02)  # a joined thread takes a moment to leave the count
        threads.append(psutil.Process(os.getpid()).num_threads())
    return threads[-1] - threads[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=float, default=5e9)
    parser.add_argument("--cycles", type=int, default=200)
    arguments = parser.parse_args()
    auditor, memory = soak(int(arguments.samples))
    print(
        f"{auditor.count:,} samples, {auditor.verdicts:,} verdicts, {auditor.retunes:,} retunes, "
        f"{len(memory)} swaps: {auditor.faults} faults"
    )
    fifths = [np.mean(part) for part in np.array_split(memory, 5)]
    print(f"memory by fifths, MB: {np.round(fifths)}; growth {fifths[-1] / fifths[1] - 1:+.1%}")
    print(f"{arguments.cycles} cycles leave {cycle(arguments.cycles)} more threads")


if __name__ == "__main__":
    main()
