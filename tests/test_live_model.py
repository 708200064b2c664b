import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import command as command_benchmark
import empty_channel
import generated
import gr_signals
import off_air
from outsiders import OUTSIDERS
from paralimr import Recognizer, load_model
from paralimr_training.datasets import open_dataset
from scoring import label_of, verdicts_of
from support import ROOT, in_noise, tone

CLASSES = (
    "CW OOK 4ASK BPSK QPSK OQPSK PI4DQPSK 8PSK 16APSK 16QAM 64QAM 2FSK GMSK 4FSK OFDM AM SSB FM"
)


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer(device="cpu")


def test_the_default_model():
    model = load_model("live")
    assert Recognizer().model.path == model.path
    assert model.card.classes == (
        *CLASSES.split(),
        "unknown",
        "noise",
        *gr_signals.RARER_MODULATORS,
    )
    assert (model.card.window, model.card.tuning) == (1024, True)
    assert model.card.provenance["origin"]["preset"] == "live"
    assert len(model.archive) < 5e6


def test_gnu_radios_own_modulators(recognizer):
    right = Counter()
    for name in gr_signals.MODULATORS:
        labels = generated.trial(recognizer, None, name, generated.target_snr(name), 8, seed=3)[0]
        right[name] = labels.count(name)
    assert right.total() >= 0.93 * 8 * 18, right
    assert min(right.values()) >= 5, right


@pytest.mark.parametrize("name", gr_signals.RARER_MODULATORS)
def test_the_rarer_classes(recognizer, name):
    assert (
        generated.trial(recognizer, None, name, generated.target_snr(name), 5, 3)[0].count(name)
        >= 4
    )


@pytest.mark.xfail(reason="only about half are: see docs/results.md")
def test_signals_outside_the_classes_are_unknown(recognizer):
    labels = [generated.outsider_labels(recognizer, make, 8, 3) for make in OUTSIDERS.values()]
    assert np.mean(np.array(labels) == "unknown") >= 0.8


@pytest.mark.parametrize("kind", empty_channel.KINDS)
def test_an_empty_channel_is_noise(recognizer, kind):
    make, rng = empty_channel.KINDS[kind], np.random.default_rng(3)
    counts = empty_channel.coverage(recognizer, make, True, 5e6, rng)
    assert empty_channel.modulated_share(counts) < 0.001


def test_off_air_recordings(outside_data):
    entries = list(off_air.recordings(outside_data))
    missed = [e["file"] for e, r in entries if off_air.our_label("live", e, r) not in e["accept"]]
    assert len(missed) <= 2, missed


@pytest.mark.parametrize("offset", [0, 0.15])
@pytest.mark.parametrize("name", ["AM", "FM"])
def test_speech_keeps_its_label_through_a_pause(name, offset):
    rng = np.random.default_rng(0)
    sound = np.r_[gr_signals.audio(rng, 96_000, 48_000), np.zeros(200_000)]
    sound = np.r_[sound, sound[:96_000]]
    sent = 1 + 0.8 * sound if name == "AM" else np.exp(0.5j * np.cumsum(sound))
    samples = in_noise(sent * tone(len(sent), offset), level=0.05)
    assert {v.label for v in verdicts_of(Recognizer(sample_rate=48e3), samples)} == {name}


def test_a_bare_carrier_is_cw_and_morse_is_ook(recognizer):
    assert label_of(verdicts_of(recognizer, in_noise(tone(150_000, 0.1))), 0, 150_000) == "CW"
    for dot in (500, 3000, 100_000):
        keying = np.repeat([1, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1, 0, 1, 1, 1, 0, 1], dot)
        samples = in_noise(5000, keying * tone(len(keying), 0.1), 5000)
        assert label_of(verdicts_of(recognizer, samples), 0, len(samples)) == "OOK"


@pytest.mark.parametrize("start", [30_900, 31_050, 31_200])
def test_a_carrier_that_starts_late_in_a_frame_is_not_keyed(recognizer, start):
    samples = in_noise(start, tone(85_000, 0.28), 9000, level=2.3)
    assert label_of(verdicts_of(recognizer, samples), start, start + 85_000) == "CW"


def test_a_band_of_fm_stations(tmp_path):
    path, stations = tmp_path / "band.cu8", command_benchmark.STATIONS
    gr_signals.fm_band(np.random.default_rng(1), stations, 0.2).tofile(path)
    verdicts = command_benchmark.classify(path)
    (label, station), share = next(iter(command_benchmark.stations_heard(verdicts).items()))
    assert (label, station in stations, share > 0.99) == ("FM", True, True)
    chosen = command_benchmark.classify(path, "--band", "-300k:-100k")
    assert command_benchmark.stations_heard(chosen)["FM", -200e3] > 0.99
    assert command_benchmark.block_verdicts(path) == verdicts


def test_the_example_of_a_changing_signal_is_right_about_everything():
    output = subprocess.check_output(
        [sys.executable, ROOT / "examples" / "changing_signal.py"], text=True
    )
    assert output.splitlines()[-1] == "8 of 8 right"
    assert len(output.splitlines()) < 25  # no label flickers


def test_the_toolkit_makes_a_tuned_model(tmp_path, command):
    command("generate", "live", "--per-class", 5, "--out", tmp_path / "live.h5")
    dataset = open_dataset(tmp_path / "live.h5")
    assert (len(dataset), dataset.window, dataset.tuned) == (28 * 12 * 5, 1024, True)
    command("train", "--data", dataset.path, "--out", tmp_path / "run", "--epochs", 1)
    assert Recognizer(tmp_path / "run" / "model.pt").tuning
