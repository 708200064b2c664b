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
import pmt
from gnuradio import blocks, digital, gr, paralimr

from survey_speed import cost_of
from throughput import median_rate

LENGTH = 1 << 22
# Samples a symbol, of QPSK at 15 dB in its own band.
SIGNALS = {
    "empty": None,
    "1/200 of the band": 200,
    "1/40 of the band": 40,
    "a quarter": 5,
    "two thirds": 2,
}


def channel(samples_per_symbol):
    rng = np.random.default_rng(1)
    samples = rng.standard_normal(2 * LENGTH, dtype=np.float32).view(np.complex64) / 2**0.5
    if samples_per_symbol is None:
        return samples
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(
        blocks.vector_source_b(rng.integers(256, size=1 << 19).tolist(), True),
        digital.generic_mod(digital.psk_constellation(4).base(), False, samples_per_symbol),
        blocks.rotator_cc(2 * np.pi / 8),
        blocks.head(8, LENGTH),
        sink,
    )
    graph.run()
    return samples + (32 / samples_per_symbol) ** 0.5 * np.array(sink.data(), np.complex64)


class Radio(gr.sync_block):
    """Delivers a millisecond of samples whenever the clock says, and notes how late it ever is."""

    def __init__(self, samples, rate, seconds):
        gr.sync_block.__init__(self, "radio", None, [np.complex64])
        self.samples, self.rate, self.total = np.tile(samples, 2), rate, int(rate * seconds)
        self.began, self.sent, self.worst_backlog = None, 0, 0.0
        self.set_min_output_buffer(0, 1 << 17)

    def work(self, _inputs, output_items):
        if self.sent == self.total:
            return -1
        self.began = self.began or time.perf_counter()
        time.sleep(max(0, self.began + self.sent / self.rate + 0.001 - time.perf_counter()))
        due = min(self.total, int((time.perf_counter() - self.began) * self.rate)) - self.sent
        self.worst_backlog = max(self.worst_backlog, due / self.rate)
        count = min(due, len(output_items[0]))
        output_items[0][:count] = self.samples[self.sent % LENGTH :][:count]
        self.sent += count
        return count


class Listener(gr.basic_block):
    def __init__(self):
        gr.basic_block.__init__(self, "listener", None, None)
        self.heard = []
        self.message_port_register_in(pmt.intern("in"))
        self.set_msg_handler(pmt.intern("in"), self.note)

    def note(self, message):
        self.heard.append((time.perf_counter(), message))


def on_the_air(samples, rate, seconds):
    graph, radio, listener = gr.top_block(), Radio(samples, rate, seconds), Listener()
    classifier, sink = paralimr.classifier("live", rate, "every", device="cpu"), blocks.null_sink(8)
    graph.connect(radio, classifier, sink)
    graph.msg_connect(classifier, "verdicts", listener, "in")
    graph.run()
    verdicts = [(when - radio.began, pmt.to_python(message)) for when, message in listener.heard]
    delays = [when - (v["sample_start"] + v["sample_count"]) / rate for when, v in verdicts]
    # The noise just before a burst ends where that begins, so it waits for the burst's verdict.
    on_signals = [d for d, (_, v) in zip(delays, verdicts, strict=True) if v["label"] != "noise"]
    covered = sum(verdict["sample_count"] for _, verdict in verdicts)
    return radio, sink.nitems_read(0), covered, classifier.skipped_samples(), on_signals or delays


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
    graph = gr.top_block()
    with tempfile.NamedTemporaryFile() as file:
        samples.tofile(file.name)
        source = blocks.file_source(gr.sizeof_gr_complex, file.name)
    graph.connect(source, paralimr.classifier(device="cpu"), blocks.null_sink(8))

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
