import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import weak
from paralimr import Recognizer, Surveyor
from paralimr.dsp.drift import steadied
from paralimr.model_card import ModelCard
from paralimr.recognition import look_features
from paralimr.recognition.look_features import FEATURES, features_of
from paralimr.recognition.second_opinion import (
    SecondOpinion,
    Weights,
    fused,
    in_order_of,
    open_look_network,
)
from paralimr_training.look_network.network import mirrored
from paralimr_training.synthesis import constellations, pulses
from paralimr_training.synthesis.live import CLASSES
from paralimr_training.synthesis.live.looks import make_look
from scoring import label_of, verdicts_of
from support import fsk, in_noise, tone
from test_front_end import signals_of
from test_surveyor import labels

NETWORK = open_look_network()


def keyed(points, count, is_square=False):
    """At 20 samples a symbol."""
    symbols = np.random.default_rng(0).choice(points, count)
    pulse = pulses.root_raised_cosine(pulses.pulse_times(20, 10), 0.35)
    sent = np.repeat(symbols, 20) if is_square else pulses.shape(symbols, pulse, 20)
    return sent * tone(len(sent), 0.13)


@pytest.mark.parametrize("name", ["BPSK", "QPSK", "GMSK", "OFDM"])
def test_twenty_thousand_symbols_are_named_at_0_db(name):
    listeners = Recognizer(device="cpu"), Surveyor(device="cpu")
    assert weak.named(*listeners, name, 20_000, 0, np.random.default_rng(1)) == (True, 1)


def test_so_is_weak_2fsk_whose_spectrum_is_that_of_4fsk():
    samples = in_noise(9000, fsk(20_000, 16, 0.32, 0.2), 9000, level=3.2)
    assert labels(samples) == ["2FSK"]


@pytest.mark.parametrize(("order", "name"), [(32, "32QAM"), (64, "64QAM"), (256, "MQAM")])
def test_the_look_network_tells_dense_constellations_apart(order, name):
    (piece, *_) = signals_of(in_noise(keyed(constellations.qam(order), 1600), level=0.2))
    logits = NETWORK.logits(features_of(piece.look).reshape(1, 2, -1))
    assert CLASSES[logits.argmax()] == name


def test_qpsk_that_drifts_by_a_third_of_its_rate_in_a_look():
    sent = keyed(constellations.psk(4), 5000)
    samples = in_noise(sent * np.exp(5e-7j * np.pi * np.arange(len(sent)) ** 2), level=0.4)
    assert label_of(verdicts_of(Recognizer(device="cpu"), samples), 0, len(samples)) == "QPSK"


def test_a_sweep_is_not_taken_for_drift():
    sweep = np.exp(0.3j * np.pi * 4000 * np.linspace(-0.5, 0.5, 4000) ** 2).astype(np.complex64)
    assert steadied(sweep, 0.3) is sweep


@pytest.mark.parametrize("level", [0.03, 0.1, 0.2, 0.3, 0.4])
def test_square_pulses_are_centred_on_their_main_lobe(level):
    for piece in signals_of(in_noise(keyed(constellations.psk(4), 4800, True), level=level)):
        assert piece.look.band.centre == pytest.approx(0.13, abs=0.0025)  # a twentieth of the rate


@settings(max_examples=12)
@given(st.sampled_from(CLASSES), st.integers(0, 1000))
def test_features_are_finite(name, seed):
    features = features_of(make_look(np.random.default_rng(seed), name))
    assert features.shape == (FEATURES,)
    assert np.abs(features).max() < 20


def test_training_mirrors_features_as_swapping_i_and_q_would():
    sent = in_noise(keyed(constellations.psk(4), 1500) + 0.3 * tone(30_000, 0.14))
    own, swapped = (features_of(signals_of(each)[0].look) for each in (sent, sent.conj()))
    spectrum = slice(look_features.SPECTRA.start, look_features.SPECTRA.start + look_features.CELLS)
    turned = mirrored(torch.from_numpy(own)[None])[0].numpy()
    assert turned[spectrum].argmax() == swapped[spectrum].argmax() != own[spectrum].argmax()


def test_a_taught_class_keeps_its_share_and_one_that_the_model_lacks_is_unknown():
    opinion = in_order_of(["QPSK", "LoRa", "unknown"], ["QPSK", "MQAM", "unknown"], np.r_[0, 1, 0])
    (weighed,) = fused(np.array([[0.59, 0.4, 0.01]]), opinion, Weights(1, 0))
    assert weighed == pytest.approx([0.03, 0.4, 0.57], abs=0.01)


def test_an_opinion_stands_until_the_windows_change_their_mind():
    class Counting:
        calls = 0

        def logits(self, windows):
            self.calls += 1
            return NETWORK.logits(windows)

    look, network = signals_of(in_noise(keyed(constellations.psk(4), 1500)))[0].look, Counting()
    card = ModelCard(classes=("QPSK", "2FSK", "unknown"), window=1024)
    opinion, calls = SecondOpinion(network, card), []
    for favourite in (0, 0, 0, 0, 0, 0, 1):
        opinion.weighed(look, 0.85 * np.eye(3)[[favourite]] + 0.05, is_sure=True)
        calls.append(network.calls)
    assert calls == [1, 1, 1, 1, 1, 1, 2]


def test_the_toolkit_trains_a_look_network_that_the_runtime_runs(tmp_path, command):
    command("look-network", "--out", tmp_path, "--per-class", 1, "--epochs", 2)
    path = tmp_path / "look_network.onnx"
    logits = open_look_network(path).logits(np.zeros((1, 2, FEATURES // 2), np.float32))
    assert logits.shape == (1, len(CLASSES))
    assert all(
        0 <= w <= 1 for w in json.loads(path.with_suffix(".json").read_text())["weights"].values()
    )
