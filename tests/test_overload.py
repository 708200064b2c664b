import time

import numpy as np
import pytest
from gnuradio import blocks, paralimr

from flowgraphs import Bench, tag
from paralimr.engines import ReopeningEngine
from support import replica_stream, two_bursts

CAPACITY = 1e6
STREAM = np.resize(replica_stream(["BPSK", "GFSK"], 100), 2_000_003)


@pytest.fixture(autouse=True)
def slow_engine(monkeypatch):
    def logits(engine, windows, real=ReopeningEngine.logits):
        time.sleep(windows[:, 0].size / CAPACITY)
        return real(engine, windows)

    monkeypatch.setattr(ReopeningEngine, "logits", logits)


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
