"""Streaming from disk, several processes, and the other options of a long run."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from paralimr_training.datasets import open_dataset
from paralimr_training.datasets.examples import Examples
from paralimr_training.datasets.selection import Selection, Shards
from paralimr_training.method.pool import Pool
from support import ROOT, TINY_TRAINING

# Each process trains the real command, then says what its own network ended as.
TEAM_MEMBER = """
import os, sys
from paralimr_cli.main import main
from paralimr_training.loop import checkpoint
from paralimr_training.runs import run

def add_stage(*arguments, real=run.add_stage, **settings):
    state = real(*arguments, **settings)
    os.write(1, f"weights {settings['stage']} {state.weights_digest}\\n".encode())
    return state

def save(path, network, optimizer, epochs, real=checkpoint.save):
    real(path, network, optimizer, epochs)
    if os.environ.get("BREAK") and (path.parent.name, epochs) == ("stage-2", 2):
        sys.exit(3)

run.add_stage, checkpoint.save = add_stage, save
main(sys.argv[1:])
"""


def last_accuracy(folder):
    return json.loads((folder / "stage-3/accuracy.json").read_bytes())


def test_shards_keep_their_layout_and_cover_every_window(replica):
    dataset = open_dataset(replica)
    selection = Selection(dataset, dataset.select(["QPSK", "BPSK"], 10)[3:], ("QPSK", "BPSK"))
    shards = Shards(selection, gigabytes=70 * 1024e-9)
    parts = [shards.read(turn) for turn in range(5, 5 + shards.count)]
    assert (shards.count, len(parts[0].labels)) == (3, 69)
    whole = selection.read()
    truth = {w.numpy().tobytes(): (int(n), int(s)) for w, n, s in zip(*whole, strict=True)}
    layout = list(zip(parts[0].labels.tolist(), parts[0].snrs.tolist(), strict=True))
    assert all([truth[w.numpy().tobytes()] for w in part.windows] == layout for part in parts)
    assert {w.numpy().tobytes() for part in parts for w in part.windows} == set(truth)

    memory = Examples(torch.randn(30, 2, 128), torch.full((30,), 2), torch.zeros(30))
    pool = Pool(shards, memory, 3, torch.device("cpu"))
    assert pool.labels[pool.shuffled_rows(0)].bincount()[2] == pytest.approx(30 / 3, abs=5)
    pool.load_shard(5)
    assert torch.equal(pool.windows, torch.cat([parts[0].windows, memory.windows]))


def test_a_streamed_run_learns_and_logs_to_tensorboard(replica, tmp_path, command):
    options = [*TINY_TRAINING, "--set", "memory_gigabytes=1e-4", "--tensorboard"]
    command("train", "--data", replica, "--out", tmp_path, *options)
    assert last_accuracy(tmp_path)["accuracy"] > 0.7
    logged = EventAccumulator(str(tmp_path / "stage-2/tensorboard")).Reload()
    epochs = json.loads((tmp_path / "stage-2/epochs.json").read_bytes())
    losses = [event.value for event in logged.Scalars("train/loss")]
    assert np.allclose(losses, [epoch["loss"] for epoch in epochs])


def test_the_nearest_mean_head_is_what_the_model_file_runs(replica, tmp_path, command, refusal):
    options = ["--data", replica, "--out", tmp_path, *TINY_TRAINING, "--set", "head=nearest_mean"]
    assert "needs exemplars" in refusal("train", *options, "--set", "exemplars=0")
    command("train", *options)
    scored = command("evaluate", tmp_path / "model.pt", replica, "--engine=torchscript", "--json")
    assert json.loads(scored)["by_class"] == last_accuracy(tmp_path)["by_class"]
    assert last_accuracy(tmp_path)["accuracy"] > 0.7


def test_torchrun_trains_one_network_in_two_processes_and_resumes(replica, tmp_path, monkeypatch):
    (member := tmp_path / "member.py").write_text(TEAM_MEMBER)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command = [*launcher, "--local-addr=127.0.0.1", member, "train", "--data", replica]
    command += ["--out", tmp_path / "run", *TINY_TRAINING]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("BREAK", "1")
    broken = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert broken.returncode
    monkeypatch.delenv("BREAK")
    output = broken.stdout + subprocess.check_output(command, cwd=ROOT, text=True)
    weights = [line for line in output.splitlines() if line.startswith("weights")]
    assert (len(weights), len(set(weights)), output.count("model:")) == (6, 3, 1)
    assert last_accuracy(tmp_path / "run")["accuracy"] > 0.7
