import os
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pytest
from gnuradio import blocks, filter, gr, paralimr
from gnuradio.paralimr import pace

from flowgraphs import Bench, tag
from paralimr.engines import ReopeningEngine
from paralimr.recognition.follower import Follower
from support import replica_stream, two_bursts

CAPACITY = 1e6
STREAM = np.resize(replica_stream(["BPSK", "GFSK"], 100), 2_000_003)


@pytest.fixture(autouse=True)
def slow_engine(monkeypatch):
    def logits(engine, windows, real=ReopeningEngine.logits):
        time.sleep(windows[:, 0].size / CAPACITY)
        return real(engine, windows)

    def push(follower, samples, real=Follower.push):
        time.sleep(len(samples) / CAPACITY)  # it gives the engine little of a steady signal
        return real(follower, samples)

    monkeypatch.setattr(ReopeningEngine, "logits", logits)
    monkeypatch.setattr(Follower, "push", push)


def times_covered(bench, length):
    counts = np.zeros(length, int)
    for verdict in bench.messages():
        counts[verdict["sample_start"] :][: verdict["sample_count"]] += 1
    for start, count in bench.tags("modulation_skipped"):
        counts[start : start + count] += 1
    return counts


@pytest.mark.parametrize("model", ["rml2016", "live"])
def test_every_sample_passes_and_is_either_in_a_verdict_or_counted_as_skipped(model):
    samples = STREAM if model == "rml2016" else np.resize(two_bursts()[20_000:36_000], 4_000_003)
    block = paralimr.classifier(model, 8 * CAPACITY, "every", device="cpu")
    tags = [tag(1_000_001, "mark", 1)]
    bench = Bench(block, samples, tags, before=[blocks.throttle(8, 8 * CAPACITY)]).run()
    assert np.array_equal(bench.samples(), samples)
    assert bench.tags("mark") == [(1_000_001, 1)]
    assert block.skipped_samples() == sum(count for _, count in bench.tags("modulation_skipped"))
    assert 0 < block.skipped_samples() < len(samples)
    covered = times_covered(bench, len(samples))
    assert (covered[:-128] == 1).all()
    assert covered.max() == 1


@pytest.mark.parametrize(
    "settings",
    [{"sample_rate": 0}, {"sample_rate": 1e9, "overload": "wait"}, {"sample_rate": CAPACITY / 20}],
    ids=["no rate", "told to wait", "a file that is read faster than its rate"],
)
def test_nothing_is_skipped(settings):
    block = paralimr.classifier("rml2016", device="cpu", **settings)
    bench = Bench(block, STREAM).run()
    assert (block.skipped_samples(), bench.tags("modulation_skipped")) == (0, [])
    assert len(bench.samples()) == len(STREAM)


class PythonSource(gr.sync_block):
    def __init__(self, count, rate=np.inf):
        gr.sync_block.__init__(self, "stranger", None, [np.complex64])
        self.count, self.rate, self.began, self.sent = count, rate, None, 0
        self.set_min_output_buffer(1 << 17)

    def work(self, _, output_items):
        self.began = self.began or time.monotonic()
        time.sleep(max(0, self.began + self.sent / self.rate - time.monotonic()))
        count = min(len(output_items[0]), self.count - self.sent, len(STREAM))
        output_items[0][:count] = STREAM[:count]
        self.sent += count
        return count or -1


def skipped_after(*chain, sample_rate):
    graph, block = gr.top_block(), paralimr.classifier("rml2016", sample_rate, device="cpu")
    graph.connect(*chain, block)
    graph.run()
    return block.skipped_samples()


@pytest.mark.parametrize("sample_rate", [4e6, 56e6, 1e10])
def test_a_file_that_nothing_paces_is_never_skipped(tmp_path, sample_rate):
    STREAM.tofile(tmp_path / "a")
    source = blocks.file_source(8, str(tmp_path / "a"))
    slow = filter.fir_filter_ccf(1, [1] + [0] * 300)
    assert skipped_after(source, slow, sample_rate=sample_rate) == 0


def test_a_strangers_source_that_runs_far_ahead_is_not_skipped(monkeypatch):
    source, began = PythonSource(4_500_000), time.monotonic()

    def monotonic():
        """It stands still for the source's first rush, which a busy machine would slow."""
        return began if source.sent < pace.MAX_BACKLOG_SAMPLES + 600_000 else time.monotonic()

    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=monotonic))
    assert skipped_after(source, sample_rate=3e6) == 0


def test_a_strangers_source_that_keeps_to_the_clock_is_skipped():
    assert skipped_after(PythonSource(4_500_000, 8e6), sample_rate=8e6) > 0


def test_a_file_source_on_a_pipe_is_taken_for_a_radio(tmp_path):
    STREAM.tofile(tmp_path / "a")
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["dd", f"if={tmp_path / 'a'}", f"of={pipe}", "bs=64k", "status=none"]):
        assert skipped_after(blocks.file_source(8, str(pipe)), sample_rate=1e10) > 0


class PythonCopy(gr.sync_block):
    def __init__(self):
        gr.sync_block.__init__(self, "stranger", [np.complex64], [np.complex64])

    def work(self, input_items, output_items):
        output_items[0][:] = input_items[0]
        return len(output_items[0])


def test_a_python_block_does_not_make_a_file_paced():
    assert skipped_after(blocks.vector_source_c(STREAM), PythonCopy(), sample_rate=2e9) == 0
