"""A block's rate, and its delay beside a simulated radio. It works with every release."""

import tempfile
import time

import numpy as np
import pmt
from gnuradio import blocks, digital, gr, paralimr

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


def next_delivery(sink, least):
    """The count and the time just after it. Blocks deliver up to 100 ms of work at once."""
    before = max(least, sink.nitems_read(0))
    while sink.nitems_read(0) <= before:
        time.sleep(0.001)
    arrived = time.perf_counter()
    time.sleep(0.002)  # one delivery may reach the sink in several parts
    return sink.nitems_read(0), arrived


def rate(block, samples, seconds):
    """Of a running flowgraph, once it is warm."""
    graph, sink = gr.top_block(), blocks.null_sink(gr.sizeof_gr_complex)
    with tempfile.NamedTemporaryFile() as file:  # the vector source costs far more a sample
        samples.tofile(file.name)
        source = blocks.file_source(gr.sizeof_gr_complex, file.name, True)
    source.set_min_output_buffer(0, 1 << 17)
    graph.connect(source, block, sink)
    graph.start()
    first, start = next_delivery(sink, 300_000)
    time.sleep(seconds)
    last, end = next_delivery(sink, 0)
    measured = (last - first) / (end - start) / 1e6
    graph.stop()
    graph.wait()
    return measured


def median_rate(make_block, samples):
    return float(np.median([rate(make_block(), samples, 1) for _ in range(3)]))
