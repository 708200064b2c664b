"""What users stored with an earlier release still opens and works. See released/README.md."""

import json
import shutil

import numpy as np
import pytest
import torch

from paralimr import load_model
from paralimr.engines import open_engine
from paralimr.engines.torch_graph import TorchGraph
from paralimr.model_card import ModelCard
from paralimr_training.datasets import open_dataset
from paralimr_training.state.learning_state import state_of
from recordings import signals
from support import ROOT

VERSION_1 = ROOT / "tests/released/version-1"


def test_the_dataset_opens_whole():
    dataset = open_dataset(VERSION_1 / "dataset.h5")
    assert (len(dataset), len(dataset.classes), dataset.window) == (220, 11, 128)
    assert dataset.read(dataset.select()).shape == (220, 2, 128)


def test_the_model_and_its_state_answer_as_they_did_on_every_engine():
    dataset, model = open_dataset(VERSION_1 / "dataset.h5"), load_model(VERSION_1 / "model.pt")
    windows = np.ascontiguousarray(dataset.read(dataset.select()))
    expected, state = np.load(VERSION_1 / "logits.npy"), state_of(model)
    assert len(state.memory.labels) == 16
    for logits in (
        open_engine(model, "cpu", "torchscript").logits(windows),
        TorchGraph(model.graph, "cpu")(torch.from_numpy(windows)),
        state.network.logits(torch.from_numpy(windows)),
    ):
        assert np.allclose(logits, expected, atol=1e-3)
    fast = open_engine(model, "cpu").logits(windows)
    assert np.mean(fast.argmax(axis=1) == expected.argmax(axis=1)) > 0.95


def test_the_state_learns_more(tmp_path, command, replica):
    options = ["--data", replica, "--order", "PAM4", "--epochs", "1", "--device", "cpu"]
    command("train", "--from", VERSION_1 / "model.pt", *options, "--out", tmp_path)
    assert load_model(tmp_path / "model.pt").card.classes == ("BPSK", "GFSK", "PAM4")


def test_a_taught_model_and_a_dataset_that_a_user_kept(outside_data, tmp_path, command):
    if not (outside_data / "released").is_dir():
        pytest.skip("the outside data has no released/")
    folder = shutil.copytree(outside_data / "released", tmp_path / "released")
    options = ["--model", folder / "taught.pt", "--rate", "500k", "--json"]
    found = signals(command("classify", folder / "chirps_500k.ci16", *options))
    assert {label for label, _ in found} == {"LoRa"}
    assert state_of(load_model(folder / "taught.pt")).classes[-1] == "LoRa"
    report = command("evaluate", "rml2016", folder / "replica.h5", "--min-snr", "0", "--json")
    assert json.loads(report)["accuracy"] > 0.85


def test_a_card_of_version_1_is_given_the_facts_that_a_new_one_stores():
    stored = {"format_version": 1, "classes": ["CW", "OOK", "mine"], "window": 1024}
    card = ModelCard.from_json(json.dumps(stored).encode())
    assert (card.facts_of("CW").keyed_as, card.facts_of("mine").pause_seconds) == ("OOK", 0)
    assert ModelCard.from_json(card.to_json().encode()) == card
    assert json.loads(card.to_json())["facts"]["CW"]["keyed_as"] == "OOK"
