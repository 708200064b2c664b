"""Needs a CUDA GPU, but not GNU Radio."""

import json

import numpy as np
import pytest
import torch

from paralimr import Recognizer
from paralimr_training.loop import checkpoint
from support import TINY_TRAINING, replica_stream, two_bursts

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")


@pytest.mark.parametrize("model", ["rml2016", "live"])
def test_the_gpu_agrees_with_the_cpu(model):
    samples = two_bursts() if model == "live" else replica_stream(["BPSK", "QAM16", "WBFM"], 300)
    gpu, cpu = Recognizer(model, device="cuda"), Recognizer(model, device="cpu")
    assert gpu.engine.name == "torch cuda:0 float16"
    labels = [[v.label for v in each.push(samples) + each.flush()] for each in (gpu, cpu)]
    assert np.mean(np.equal(*labels)) > 0.99


@pytest.mark.parametrize("recipe", ["fast", "paper"])
def test_an_interrupted_run_resumes_to_the_same_result(
    replica, tmp_path, command, monkeypatch, recipe
):
    def train(name):
        options = [*TINY_TRAINING, "--device", "cuda", "--recipe", recipe]
        command("train", "--data", replica, "--out", tmp_path / name, *options)
        return (tmp_path / name / "model.state.safetensors").read_bytes()

    def save_and_stop(path, network, optimizer, epochs, save=checkpoint.save):
        save(path, network, optimizer, epochs)
        if path.parent.name == "stage-2" and epochs == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(checkpoint, "save", save_and_stop)
        train("broken")
    assert train("broken") == train("whole")
    assert json.loads((tmp_path / "whole/stage-1/accuracy.json").read_text())["accuracy"] > 0.8


def test_runs_at_once_end_as_they_would_alone(replica, tmp_path, command):
    options = ["study", "ablation", "--data", replica, *TINY_TRAINING, "--device", "cuda"]
    states = []
    for jobs in (1, 4):
        command(*options, "--seeds", 1, "--jobs", jobs, "--out", tmp_path / str(jobs))
        paths = sorted(tmp_path.glob(f"{jobs}/runs/*/stage-3/*.safetensors"))
        states.append([path.read_bytes() for path in paths])
    assert (len(states[0]), states[0] == states[1]) == (4, True)
