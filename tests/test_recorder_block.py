import json
import resource
import signal
import time

import numpy as np
import pytest
import sigmf
from gnuradio import blocks, gr, paralimr

from flowgraphs import tag
from paralimr import ParalimrError
from paralimr.recordings import open_recording
from support import two_bursts

COUNTER = np.arange(100_000).astype(np.complex64)


def verdict_tag(start, label):
    fields = {"label": label, "confidence": 0.9, "sample_start": start, "sample_count": 1}
    return tag(start, "modulation_info", fields)


def record(recorder, tags, samples=COUNTER, before=()):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    chain = [blocks.vector_source_c(samples, tags=tags), blocks.copy(gr.sizeof_gr_complex), *before]
    graph.connect(*chain, recorder)
    graph.connect(chain[-1], sink)
    graph.run()
    assert len(sink.data()) == len(samples)


def saved(folder):
    found = []
    for path in sorted(folder.glob("*.sigmf-meta")):
        sigmf.fromfile(str(path)).validate()
        samples = np.concatenate([block for _, block in open_recording(path).stretches()])
        found.append((json.loads(path.read_text()), samples))
    return found


def test_only_the_chosen_spans_are_saved_with_their_settings(tmp_path):
    tags = [
        tag(0, "rx_freq", 1e8),
        tag(0, "rx_time", (1_700_000_000, 0.0)),
        verdict_tag(0, "noise"),
    ]
    tags += [
        verdict_tag(10, "unknown"),
        verdict_tag(30_000, "BPSK"),
        verdict_tag(90_000, "unknown"),
    ]
    tags += [tag(95_000, "rx_freq", 2e8)]
    record(paralimr.recorder(tmp_path, sample_rate=1e4), tags)
    ((metadata, samples),) = saved(tmp_path)
    assert np.array_equal(samples, np.r_[COUNTER[10:30_000], COUNTER[90_000:]])
    assert [(c["core:global_index"], c["core:frequency"]) for c in metadata["captures"]] == [
        (10, 1e8),
        (90_000, 1e8),
        (95_000, 2e8),
    ]
    assert metadata["captures"][1]["core:datetime"] == "2023-11-14T22:13:29.000000Z"
    assert [a["core:sample_count"] for a in metadata["annotations"]] == [29_990, 5000, 5000]


def test_after_a_classifier_and_with_a_new_file_for_a_new_rate(tmp_path):
    recorder = paralimr.recorder(tmp_path, ["BPSK", "FSK2"], 1e5)
    record(recorder, [tag(46_000, "rx_rate", 2e5)], two_bursts(), [paralimr.classifier()])
    files = saved(tmp_path)
    assert [m["global"]["core:sample_rate"] for m, _ in files] == [1e5, 2e5]
    assert [m["annotations"][0]["core:label"] for m, _ in files] == ["BPSK", "2FSK"]
    assert [len(samples) for _, samples in files] == pytest.approx([16_000] * 2, abs=300)


def test_the_budget_covers_earlier_runs_and_nothing_is_overwritten(tmp_path):
    for _ in range(3):
        record(paralimr.recorder(tmp_path, max_megabytes=1), [verdict_tag(0, "unknown")])
    first, second = (samples for _, samples in saved(tmp_path))
    assert np.array_equal(first, COUNTER)
    assert np.array_equal(second, COUNTER[: len(second)])
    assert 0.99e6 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1e6


def test_a_failing_disk_stops_the_recording_and_not_the_stream(tmp_path):
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_003, limits[1]))
    try:
        record(paralimr.recorder(tmp_path), [verdict_tag(0, "unknown")])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    ((metadata, samples),) = saved(tmp_path)
    assert metadata["annotations"][0]["core:sample_count"] == len(samples) <= 50_000
    assert np.array_equal(samples, COUNTER[: len(samples)])


def test_a_folder_that_cannot_be_made_fails_at_construction(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ParalimrError, match="cannot record"):
        paralimr.recorder(tmp_path / "file" / "inside")


def test_it_takes_the_rate_and_centre_that_only_the_classifier_was_given(tmp_path):
    classifier = paralimr.classifier(sample_rate=1e5, frequency=433e6)
    record(paralimr.recorder(tmp_path, "BPSK, noise"), [], two_bursts(), [classifier])
    ((metadata, _),) = saved(tmp_path)
    assert metadata["global"]["core:sample_rate"] == 1e5
    assert {capture["core:frequency"] for capture in metadata["captures"]} == {433e6}
    box = next(a for a in metadata["annotations"] if a["core:label"] == "BPSK")
    assert box["core:freq_lower_edge"] < 433.02e6 < box["core:freq_upper_edge"]


def test_a_radio_that_counts_from_zero_is_dated_by_this_computer(tmp_path):
    tags = [tag(0, "rx_time", (3, 0.0)), verdict_tag(0, "noise"), verdict_tag(20_000, "unknown")]
    before = time.time()
    record(paralimr.recorder(tmp_path, sample_rate=1e4), tags)
    (capture,) = open_recording(next(tmp_path.glob("*-meta"))).captures
    assert before + 2 <= capture.time <= time.time() + 2


def test_tags_that_repeat_themselves_do_not_part_a_recording(tmp_path):
    tags = [verdict_tag(0, "unknown")]
    for at in range(0, 100_000, 5000):
        tags += [tag(at, "rx_freq", 1e8), tag(at, "rx_time", (1_700_000_000, at / 1e6))]
    record(paralimr.recorder(tmp_path, sample_rate=1e6), tags)
    ((metadata, _),) = saved(tmp_path)
    assert (len(metadata["captures"]), len(metadata["annotations"])) == (1, 1)
