import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paralimr import ParalimrError, Recognizer
from paralimr.windows import as_planes, softmax
from scoring import verdicts_of
from support import bpsk, in_noise, replica_stream, two_bursts

STREAM = replica_stream(["BPSK", "GFSK", "PAM4"], 40)
CASES = {
    "every": (Recognizer("rml2016", device="cpu"), STREAM),
    "change": (Recognizer("rml2016", emit="change", device="cpu"), STREAM),
    "tuned": (Recognizer("live", sample_rate=1e5, device="cpu"), two_bursts()),
}


@pytest.mark.parametrize("case", CASES)
@given(st.lists(st.integers(0, 40_000), max_size=12))
def test_chunk_sizes_change_no_verdict(case, sizes):
    recognizer, samples = CASES[case]
    expected = verdicts_of(recognizer, samples)
    recognizer.skip_to(0)
    verdicts = []
    for chunk in np.split(samples, np.cumsum(sizes, dtype=int) * len(samples) // 100_000):
        settled, scratch = recognizer.settled, chunk.copy()
        verdicts += (new := recognizer.push(scratch))
        scratch[:] = np.nan  # the caller's buffer is its own again
        assert all(verdict.sample_start >= settled for verdict in new)
    assert verdicts + recognizer.flush() == expected
    assert all(
        a.sample_start + a.sample_count <= b.sample_start for a, b in itertools.pairwise(expected)
    )


def test_smoothing_tags_only_changes_and_puts_them_where_they_are():
    stream = STREAM.copy()
    stream[1280:1408] = STREAM[-128:]  # one odd window
    assert verdicts_of(CASES["every"][0], stream)[10].label == "PAM4"
    changes = verdicts_of(CASES["change"][0], stream)
    assert [verdict.label for verdict in changes] == ["BPSK", "GFSK", "PAM4"]
    assert [verdict.sample_start / 128 for verdict in changes] == pytest.approx([0, 40, 80], abs=1)


@given(st.lists(st.tuples(st.integers(0, 119), st.integers(1, 30)), min_size=1, max_size=20))
def test_changes_are_those_of_the_mean_over_fifteen_windows(runs):
    windows = STREAM.reshape(-1, 128)
    stream = np.concatenate([windows[first : first + count] for first, count in runs])
    recognizer = CASES["change"][0]
    card = recognizer.model.card
    own = softmax(recognizer.engine.logits(as_planes(stream)) / card.temperature)
    totals = np.array([own[max(0, n - 7) : n + 8].sum(axis=0) for n in range(len(own))])
    rows = np.flatnonzero(np.diff(totals.argmax(axis=1), prepend=-1))
    assert [v[:3] for v in verdicts_of(recognizer, stream.ravel())] == [
        (
            card.classes[totals[n].argmax()],
            pytest.approx(totals[n].max() / totals[n].sum()),
            128 * n,
        )
        for n in rows
    ]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("value", "label"), [(np.nan, "unknown"), (np.inf, "unknown"), (0, "noise")]
)
def test_samples_that_are_no_signal_get_no_modulation(case, value, label):
    recognizer, _ = CASES[case]
    good = in_noise(bpsk(2048, 8, 0.1)) if case == "tuned" else STREAM[:4096]
    verdicts = verdicts_of(recognizer, np.concatenate([good, np.full(65_536, value), good]))
    for sample, expected in ((0, "BPSK"), (len(good) + 200, label), (len(good) + 66_000, "BPSK")):
        assert [v.label for v in verdicts if v.sample_start <= sample][-1] == expected


@pytest.mark.parametrize("case", ["every", "tuned"])
def test_no_verdict_spans_a_retune_and_the_new_settings_apply(case):
    model = CASES[case][0].model
    recognizer, samples = Recognizer(model, sample_rate=1e3), in_noise(bpsk(2000, 10, 0.2))
    before = recognizer.push(samples[:9_001])
    before += recognizer.retune(sample_rate=1e6, frequency=433e6, time=50.0)
    after = recognizer.push(samples[9_001:]) + recognizer.flush()
    assert before[-1].sample_start + before[-1].sample_count <= 9_001 == after[0].sample_start
    assert (before[0].time, after[0].time) == (0, 50)
    if case == "tuned":
        assert (before[0].frequency, before[0].frequency_offset) == (
            None,
            pytest.approx(200, abs=4),
        )
        assert after[0].frequency == pytest.approx(433.2e6, abs=4e3)
        assert after[0].bandwidth == pytest.approx(117e3, rel=0.1)
        assert after[0].snr_db == pytest.approx(30, abs=2)


def test_tuning_can_be_overridden_either_way():
    samples = in_noise(bpsk(1000, 40, 0.3))
    assert verdicts_of(Recognizer("rml2016", tune=True), samples)[0].label == "BPSK"
    assert {v.sample_count for v in verdicts_of(Recognizer("live", tune=False), samples)} == {1024}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"emit": "sometimes"}, "emit must be"),
        ({"sample_rate": -1}, "sample rate"),
        ({"band": (1e3, 2e3)}, "needs the sample rate"),
        ({"band": (2e3, 1e3), "sample_rate": 1e4}, "a low and a higher"),
        ({"model": "rml2016", "band": (0, 0.1)}, "needs tuning"),
        ({"model": "absent.pt"}, "not found"),
        ({"device": "tpu"}, "device must be"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(ParalimrError, match=cause):
        Recognizer(**settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"frequency": "433M"},
        {"sample_rate": "2M"},
        {"sample_rate": None},
        {"band": 5e3},
        {"band": (-9, 9)},
    ],
    ids=str,
)
def test_a_setting_that_makes_no_sense_is_refused(settings):
    with pytest.raises(ParalimrError, match=next(iter(settings)).replace("_", " ")):
        Recognizer(**settings)
