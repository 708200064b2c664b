"""What the user states against what a radio tags, and restarts, on the real scheduler."""

import json

import numpy as np
import pmt
import pytest
from gnuradio import blocks, filter, gr, paralimr
from scipy import signal

from flowgraphs import Bench, tag, wait_until
from paralimr.stream import Receiver
from support import bpsk, in_noise, tone, two_bursts

RADIO = [tag(0, "rx_rate", 1e6), tag(0, "rx_freq", 1e8), tag(0, "rx_time", (1_700_000_000, 0.0))]


def behind_a_translating_filter(block, after=(), tags=RADIO):
    """Brings two_bursts() from +200 kHz of a radio's 1 MS/s down to 100 kS/s."""
    wide = signal.resample(two_bursts(), 10 * len(two_bursts()))
    wide = (wide * tone(len(wide), 0.2)).astype(np.complex64)
    channel = filter.freq_xlating_fir_filter_ccf(10, signal.firwin(201, 0.1), 2e5, 1e6)
    return Bench(block, wide, tags, before=[channel], after=after)


def test_the_stated_rate_and_centre_win_and_a_retune_is_still_followed(capfd):
    tags = [*RADIO, tag(460_000, "rx_rate", 1e6), tag(460_000, "rx_freq", 1.05e8)]
    block = paralimr.classifier(sample_rate=1e5, frequency=1.002e8)
    first, second = (
        v
        for v in behind_a_translating_filter(block, tags=tags).run().messages()
        if v["label"] != "noise"
    )
    assert (first["label"], second["label"]) == ("BPSK", "2FSK")
    assert first["bandwidth"] == pytest.approx(11.7e3, rel=0.1)
    assert first["frequency"] == pytest.approx(100.22e6, abs=500)
    assert second["frequency"] == pytest.approx(105.19e6, abs=500)
    assert second["time"] == pytest.approx(1_700_000_000.56, abs=0.005)
    assert "".join(capfd.readouterr()).count("keeping the stated 100 kHz") == 1


def test_the_gate_gives_all_its_samples_there():
    gate = paralimr.gate("BPSK", 1e5, 5e4)
    bench = behind_a_translating_filter(paralimr.classifier(sample_rate=1e5), [gate]).run()
    assert len(bench.samples()) == pytest.approx(8000, abs=200)
    assert bench.tags("rx_rate") == [(0, 5e4)]


@pytest.mark.parametrize(
    ("stated", "gate", "written"),
    [(1e5, None, 1e5), (0, None, 1e5), (1e6, None, 1e5), (1e5, 5e4, 5e4), (1e5, 2e5, 2e5)],
    ids=["stated", "not stated", "left at the radio's", "after a gate", "after upsampling"],
)
def test_the_recorder_writes_the_true_rate_there(tmp_path, stated, gate, written):
    after = [paralimr.gate("BPSK", 1e5, gate) if gate else blocks.copy(8)]
    block = paralimr.classifier(sample_rate=1e5, frequency=1.002e8)
    bench = behind_a_translating_filter(block, after)
    bench.graph.connect(after[0], paralimr.recorder(tmp_path, "BPSK", stated))
    bench.run()
    (metadata,) = (json.loads(path.read_text()) for path in tmp_path.glob("*-meta"))
    assert metadata["global"]["core:sample_rate"] == written
    (box,) = metadata["annotations"]
    assert box["core:freq_lower_edge"] < 100.22e6 < box["core:freq_upper_edge"] < 100.23e6


def test_tags_that_repeat_themselves_change_no_verdict():
    samples = in_noise(bpsk(1000, 200, 0.1), level=1)
    repeated = [
        each
        for at in range(0, len(samples), 4096)
        for each in (
            tag(at, "rx_rate", 1e6),
            tag(at, "rx_freq", 1e8),
            tag(at, "rx_time", (1_700_000_000, at / 1e6)),
        )
    ]
    once, often = (
        Bench(paralimr.classifier(emit="every"), samples, tags).run().messages()
        for tags in (RADIO, repeated)
    )
    assert {verdict["label"] for verdict in once} == {"BPSK"}
    for verdict, other in zip(once, often, strict=True):
        assert other == verdict | {"time": pytest.approx(verdict["time"], abs=1e-6)}


def test_no_verdict_spans_an_overflow():
    tags = [*RADIO, tag(28_001, "rx_time", (1_700_000_005, 0.0))]
    verdicts = Bench(paralimr.classifier(emit="every"), two_bursts(), tags).run().messages()
    assert [v["time"] for v in verdicts if v["sample_start"] == 28_001] == [1_700_000_005]


def test_a_new_run_holds_nothing_of_the_last():
    block, gate = paralimr.classifier(sample_rate=1e5), paralimr.gate("BPSK,2FSK,noise")
    graph, old_sink, sink = gr.top_block(), blocks.null_sink(8), blocks.vector_sink_c()
    old = blocks.vector_source_c(in_noise(bpsk(9000, 4)), True, tags=[tag(0, "rx_freq", 1e8)])
    graph.connect(old, block, gate, blocks.throttle(8, 1e6), old_sink)
    graph.start()
    wait_until(lambda: old_sink.nitems_read(0) > 200_000)
    graph.stop()
    graph.wait()
    graph.disconnect_all()
    graph.connect(blocks.vector_source_c(two_bursts()), block, gate, sink)
    graph.run()
    assert np.array_equal(sink.data(), two_bursts())
    verdicts = [pmt.to_python(t.value) for t in sink.tags() if str(t.key) == "modulation_info"]
    assert verdicts == Bench(paralimr.classifier(sample_rate=1e5), two_bursts()).run().messages()


@pytest.mark.parametrize(
    ("labels", "count", "complaint"),
    [("FSK", 0, True), ("2FSK BPSK", 32_000, False), ("FSK, bpsk", 16_000, True)],
)
def test_a_label_that_the_model_lacks_is_named(tmp_path, capfd, labels, count, complaint):
    bench = Bench(block := paralimr.classifier(), two_bursts(), after=[paralimr.gate(labels)])
    bench.graph.connect(block, paralimr.recorder(tmp_path, labels))
    assert len(bench.run().samples()) == pytest.approx(count, abs=600)
    assert sum(path.stat().st_size for path in tmp_path.glob("*-data")) == 8 * len(bench.samples())
    logged = [line for line in "".join(capfd.readouterr()).splitlines() if "no label 'FSK'" in line]
    assert ["2FSK, GMSK" in line for line in logged] == [True, True] * complaint


def settings_after(*steps, sample_rate=1e5, frequency=1.002e8):
    receiver = Receiver(sample_rate, frequency)
    for step in steps:
        if isinstance(step, int):
            receiver.advance(step)
        else:
            receiver.hear(step) if isinstance(step, dict) else receiver.state(*step)
    return receiver.settings[:2]


STALE = {"sample_rate": 1e6, "frequency": 1e8}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"sample_rate": 1.016e5, "frequency": 4e8}], (1.016e5, 4e8)),
        ([{"sample_rate": 1e5, "frequency": 1.0018e8}, {"frequency": 1.0118e8}], (1e5, 1.012e8)),
        ([10**6, {"sample_rate": 2e5}], (2e5, 1.002e8)),
        ([10**6, STALE], (1e5, 1.002e8)),
        ([STALE, {"sample_rate": 2e6}], (2e5, 1.002e8)),
        ([STALE, (2e5, None), {"sample_rate": 2e6}], (2e5, 1.002e8)),
        ([STALE, {"sample_rate": 2e6}, (2e5, None)], (2e5, 1.002e8)),
        (
            [STALE, (0, 1.012e8), (0, 1.022e8), {"frequency": 1.01e8}, {"frequency": 1.02e8}],
            (1e5, 1.022e8),
        ),
        ([STALE, (0, 1.003e8), STALE, {"frequency": 1.01e8}], (1e5, 1.013e8)),
        ([STALE, (0, 1.003e8), (0, 1.013e8), {"frequency": 1.01e8}], (1e5, 1.013e8)),
    ],
    ids=[
        "a radio that rounds its rate",
        "a shift with no decimation",
        "a change of rate in mid-stream",
        "first tags that were cut off",
        "the radio's rate changes",
        "stated, then tagged",
        "tagged, then stated",
        "a slider that runs ahead of the tags",
        "the filter moves, then the radio",
        "the same, both stated",
    ],
)
def test_statements_and_tags_in_any_order(steps, expected):
    assert settings_after(*steps) == pytest.approx(expected, rel=1e-12)


def test_a_stated_centre_holds_when_the_rate_is_left_to_the_tags():
    steps = {"sample_rate": 1e5, "frequency": 1.0018e8}
    assert settings_after(steps, sample_rate=0) == (1e5, 1.002e8)


@pytest.mark.parametrize("told", [{}, {"sample_rate": 1e5, "frequency": 1e8}])
def test_what_only_the_recorder_and_gate_were_told_holds_for_them(tmp_path, told):
    gate = paralimr.gate("BPSK", 1e5, 2e4)
    bench = Bench(block := paralimr.classifier(**told), two_bursts(), RADIO, after=[gate])
    bench.graph.connect(block, paralimr.recorder(tmp_path, "BPSK", 1e5, frequency=7e6))
    assert np.mean(np.abs(bench.run().samples()) ** 2) > 0.9  # centred, or it would be filtered out
    (box,) = json.loads(next(tmp_path.glob("*-meta")).read_text())["annotations"]
    assert 7.01e6 < box["core:freq_lower_edge"] < 7.02e6 < box["core:freq_upper_edge"] < 7.03e6
