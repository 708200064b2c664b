import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, paralimr
from hypothesis import given
from hypothesis import strategies as st

from flowgraphs import tag
from paralimr import ParalimrError
from support import noise, tone


def verdict_tag(start, label, **details):
    verdict = {"label": label, "sample_start": start, "time": 0.0, **details}
    return tag(start, "modulation_info", verdict)


def through(gate, samples, tags, chunk=4096):
    graph, chunker, sink = gr.top_block(), blocks.copy(8), blocks.vector_sink_c()
    chunker.set_max_noutput_items(chunk)
    graph.connect(blocks.vector_source_c(samples, tags=tags), chunker, gate, sink)
    graph.run()
    found = [(each.offset, str(each.key), pmt.to_python(each.value)) for each in sink.tags()]
    return np.array(sink.data(), np.complex64), found


SPANS = st.lists(st.tuples(st.sampled_from(["FM", "16QAM", "noise"]), st.integers(1, 9000)))


@given(SPANS, st.integers(50, 9000))
def test_exactly_the_chosen_spans_pass_with_their_tags(spans, chunk):
    labels = np.repeat(["untagged", *(label for label, _ in spans)], [7, *(n for _, n in spans)])
    starts = np.cumsum([7, *(count for _, count in spans)]).tolist()
    tags = [verdict_tag(start, label) for start, (label, _) in zip(starts, spans, strict=False)]
    samples = np.arange(len(labels)).astype(np.complex64)
    passed, found = through(paralimr.gate("fm, QAM16"), samples, tags, chunk)
    assert np.array_equal(passed, samples[np.isin(labels, ["FM", "16QAM"])])
    assert len(found) == sum(label != "noise" for label, _ in spans)
    assert all(passed[offset] == info["sample_start"] for offset, _, info in found)


def test_a_setting_in_a_dropped_span_comes_with_the_next_sample():
    tags = [verdict_tag(0, "noise"), tag(5, "rx_freq", 1e8), tag(6, "x", 0), verdict_tag(50, "FM")]
    found = through(paralimr.gate(["FM"]), noise(100), tags)[1]
    assert [(offset, key) for offset, key, _ in found] == [(0, "rx_freq"), (0, "modulation_info")]


@pytest.mark.parametrize(("bandwidth", "neighbour"), [(0, 60e3), (10e3, 12e3)])
def test_each_signal_is_centred_filtered_and_resampled(bandwidth, neighbour):
    def span(offset):
        return tone(100_000, (offset + 1e3) / 1e6) + tone(100_000, (offset + neighbour) / 1e6)

    tags = [
        verdict_tag(0, "FM", frequency_offset=2e5, bandwidth=1e4, frequency=1.002e8),
        verdict_tag(50_000, "FM", frequency_offset=2.005e5, bandwidth=1e4),  # too near to move
        verdict_tag(100_000, "noise"),
        verdict_tag(130_000, "FM", frequency_offset=-3e5, bandwidth=1e4),
    ]
    samples = np.concatenate([span(2e5), noise(30_000), span(-3e5)])
    passed, found = through(paralimr.gate("FM", 1e6, 48e3, bandwidth), samples, tags, 777)
    assert len(passed) == 2 * 4800
    for part in passed.reshape(2, -1):
        assert np.abs(part - tone(4800, 1e3 / 48e3))[200:-200].max() < 0.01
    assert [offset for offset, key, _ in found if key == "modulation_info"] == [0, 2400, 4800]
    assert {(0, "rx_rate", 48e3), (0, "rx_freq", 1.002e8)} <= {f for f in found if "rx_" in f[1]}
    assert [f[2]["frequency_offset"] for f in found if f[1] == "modulation_info"] == [0, 500, 0]


def test_skipped_samples_do_not_pass_and_each_span_gets_its_time():
    tags = [tag(0, "rx_time", (7, 0.5)), verdict_tag(0, "noise"), verdict_tag(10, "FM")]
    tags += [tag(30, "modulation_skipped", 40), verdict_tag(70, "FM")]
    passed, found = through(paralimr.gate("FM", 100), np.arange(100), tags)
    assert passed.real.tolist() == [*range(10, 30), *range(70, 100)]
    times = [(offset, round(sum(value), 6)) for offset, key, value in found if key == "rx_time"]
    assert times == [(0, 7.6), (20, 8.2)]


def test_it_stops_rather_than_filter_out_a_signal_whose_place_is_unknown(capfd):
    tags = [tag(0, "modulation_info", {"label": "FM"})]
    assert not len(through(paralimr.gate("FM", 1e6, 1e5), noise(9000), tags)[0])
    assert "needs a sample_rate" in "".join(capfd.readouterr())


def test_nan_does_not_spoil_what_follows():
    samples = tone(50_000, 0)
    samples[100] = np.nan
    passed = through(paralimr.gate("CW", 1e5, 1e4), samples, [verdict_tag(0, "CW")])[0]
    assert np.isfinite(passed).all()
    assert passed[2500] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("rates", [(0, 48e3, 0), (1e6, 0, 1e4), (-1, 0, 0), (1e6, np.nan, 0)])
def test_bad_rates_fail_at_construction(rates):
    with pytest.raises(ParalimrError, match="rate"):
        paralimr.gate("FM", *rates)


def test_the_display_refuses_to_run_without_qt():
    with pytest.raises(ParalimrError, match="QApplication"):
        paralimr.display()
