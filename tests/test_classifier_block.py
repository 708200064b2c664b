import gc
import threading

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, paralimr
from hypothesis import example, given, settings
from hypothesis import strategies as st

from flowgraphs import Bench, tag, wait_until
from foreign_models import FailsWhenLoud, WhichIsLouder
from paralimr import ParalimrError, Recognizer
from scoring import verdicts_of
from support import noise, replica_stream, save_torchscript, two_bursts

STREAM = replica_stream(["BPSK", "GFSK", "PAM4"], 100)


def assert_matches_offline(model, samples, chunk, emit, places):
    upstream = sorted({int(place * len(samples)) for place in places} if len(samples) else [])
    block = paralimr.classifier(model, 1e6, emit, overload="wait", device="cpu")
    bench = Bench(block, samples, [tag(at, "mark", at) for at in upstream], chunk).run()
    offline = verdicts_of(Recognizer(model, sample_rate=1e6, emit=emit, device="cpu"), samples)
    assert bench.samples().tobytes() == samples.tobytes()
    assert bench.tags("mark") == [(at, at) for at in upstream]
    assert bench.tags("modulation") == [(v.sample_start, v.label) for v in offline]
    assert bench.tags("modulation_info") == [(v.sample_start, v.as_dict()) for v in offline]
    assert bench.messages() == [verdict.as_dict() for verdict in offline]


PLACES = st.lists(st.floats(0, 1, exclude_max=True), max_size=4)
EMIT = st.sampled_from(["every", "change"])


@given(st.integers(0, 300) | st.integers(0, len(STREAM)), st.integers(1, 9000), EMIT, PLACES)
@example(128, 1, "change", [0.999])
@example(20 * len(STREAM) + 1, 0, "every", [0, 0.9999999])
def test_output_equals_input_and_tags_equal_offline_verdicts(length, chunk, emit, places):
    assert_matches_offline("rml2016", np.resize(STREAM, length), chunk, emit, places)


@settings(max_examples=6)
@given(st.integers(1, 400_000), st.integers(100, 9000), EMIT, PLACES)
def test_the_same_with_tuning_on(length, chunk, emit, places):
    assert_matches_offline("live", np.resize(two_bursts(), length), chunk, emit, places)


def test_a_slow_stream_loses_no_tag():
    block = paralimr.classifier("rml2016", emit="every")
    bench = Bench(block, STREAM[:1000], chunk=50, before=[blocks.throttle(8, 2000)]).run()
    assert [offset for offset, _ in bench.tags("modulation")] == list(range(0, 896, 128))
    assert len(bench.samples()) == 1000


def test_nan_and_infinity_pass_through():
    samples = STREAM[:512].copy()
    samples[130], samples[300], samples[384:] = np.nan, np.inf, 0
    bench = Bench(paralimr.classifier("rml2016", emit="every"), samples).run()
    assert [label for _, label in bench.tags("modulation")] == [
        "BPSK",
        "unknown",
        "unknown",
        "noise",
    ]
    assert bench.samples().tobytes() == samples.tobytes()


def test_the_output_may_be_unconnected_and_the_block_unreferenced():
    graph, store = gr.top_block(), blocks.message_debug()
    block = paralimr.classifier("rml2016", emit="every")
    graph.connect(blocks.vector_source_c(STREAM), block)
    graph.msg_connect(block, "verdicts", store, "store")
    del block
    gc.collect()
    graph.run()
    assert store.num_messages() == 300


def test_a_head_downstream_ends_an_endless_source():
    bench = Bench(
        paralimr.classifier("rml2016"), STREAM, repeat=True, after=[blocks.head(8, 50_001)]
    )
    assert np.array_equal(bench.run().samples(), np.resize(STREAM, 50_001))


def test_receiver_tags_retune():
    tags = [tag(0, "rx_rate", 2e5), tag(0, "rx_freq", 1e8), tag(0, "rx_time", (7, 0.5))]
    tags += [tag(28_001, "rx_freq", 2e8), tag(40_000, "rx_rate", "junk")]
    verdicts = Bench(paralimr.classifier(emit="every"), two_bursts(), tags).run().messages()
    signals = [verdict for verdict in verdicts if verdict["label"] == "BPSK"]
    assert 28_001 in [verdict["sample_start"] for verdict in signals]
    for verdict in signals:
        centre = 1e8 if verdict["sample_start"] < 28_001 else 2e8
        assert verdict["frequency"] == pytest.approx(centre + 40e3, abs=1e3)
        assert verdict["time"] == pytest.approx(7.5 + verdict["sample_start"] / 2e5)


def test_max_delay_lets_samples_go_and_late_tags_stay_true():
    block = paralimr.classifier(sample_rate=1e5, emit="every", max_delay=0.01)
    bench = Bench(block, two_bursts(), chunk=500).run()
    offline = verdicts_of(Recognizer(sample_rate=1e5), two_bursts())
    tags = bench.tags("modulation_info")
    assert [info for _, info in tags] == [verdict.as_dict() for verdict in offline]
    assert all(offset >= info["sample_start"] for offset, info in tags)
    assert tags[0][0] > 30_000
    assert np.array_equal(bench.samples(), two_bursts())


def test_tags_stay_on_their_samples_across_lock_and_unlock():
    counter = np.arange(1, 3_000_001).astype(np.complex64)
    block = paralimr.classifier("rml2016", emit="every")
    bench = Bench(block, counter, before=[blocks.throttle(8, 2e6)])
    bench.graph.start()
    wait_until(lambda: bench.store.num_messages() > 100)
    bench.graph.lock()
    bench.graph.unlock()
    bench.graph.wait()
    assert bench.samples()[-1] == counter[-1]
    starts = [verdict["sample_start"] for verdict in bench.messages()]
    assert starts == list(range(0, 128 * len(starts), 128))
    last_offset, last = bench.tags("modulation_info")[-1]
    assert 128 <= bench.sink.nitems_read(0) - last_offset < 256
    assert last["sample_start"] == starts[-1]


def test_a_plain_torchscript_classifier(tmp_path):
    path = save_torchscript(WhichIsLouder(), tmp_path / "plain.pt")
    block = paralimr.classifier(path, emit="every", labels=["I", "Q"], window=100)
    bench = Bench(block, np.repeat([1, 1j, 1], 100)).run()
    assert bench.tags("modulation") == [(0, "I"), (100, "Q"), (200, "I")]


def test_a_failing_model_does_not_stop_the_stream(tmp_path):
    path = save_torchscript(FailsWhenLoud(), tmp_path / "fails.pt")
    samples = noise(1_600_000)
    samples[1000] = 1e3
    bench = Bench(paralimr.classifier(path, labels=["I", "Q"], window=64), samples).run()
    labels = [label for _, label in bench.tags("modulation")]
    assert "unknown" in labels
    assert labels[-1] in ("I", "Q")
    assert np.array_equal(bench.samples(), samples)


def test_a_missing_model_fails_at_construction():
    with pytest.raises(ParalimrError, match="not found"):
        paralimr.classifier("absent.pt")


def test_models_swap_while_running_and_a_bad_one_is_ignored(tmp_path):
    (tmp_path / "bad.pt").write_bytes(b"junk")
    block = paralimr.classifier("rml2016", emit="every", tune=False)
    strobe = blocks.message_strobe(pmt.intern(str(tmp_path / "bad.pt")), 20)
    bench = Bench(block, STREAM, repeat=True, before=[blocks.throttle(8, 2e5)])
    bench.graph.msg_connect(strobe, "strobe", block, "model")
    threads = threading.active_count()

    def latest_window():
        count = bench.store.num_messages()
        return count and pmt.to_python(bench.store.get_message(count - 1))["sample_count"]

    bench.graph.start()
    wait_until(lambda: bench.store.num_messages() > 300)
    assert latest_window() == 128
    strobe.set_msg(pmt.intern("live"))
    wait_until(lambda: latest_window() == 1024)
    strobe.set_msg(pmt.PMT_T)
    wait_until(lambda: block.set_model("rml2016") or latest_window() == 128)
    bench.graph.stop()
    bench.graph.wait()
    assert np.array_equal(bench.samples(), np.resize(STREAM, len(bench.samples())))
    assert not [thread for thread in threading.enumerate()[threads:] if "paralimr" in thread.name]
