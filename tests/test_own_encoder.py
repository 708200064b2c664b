import json
import subprocess
import sys

import pytest
import torch
from torch import nn

import paralimr_training
from paralimr import ParalimrError
from paralimr_training import recipes
from support import ROOT

MODULE = """
from torch import nn

class Flat(nn.Module):
    def __init__(self, window):
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(1, 8, (2, 5)), nn.ReLU(), nn.BatchNorm2d(8))
        self.dense = nn.Linear(8 * (window - 4), 16)

    def forward(self, windows):
        return self.dense(self.layers(windows[:, None]).view(windows.size(0), -1))
"""
FEW = {"classes": ["BPSK", "GFSK", "PAM4"], "stages": [2, 1], "epochs": 1, "min_snr": 16}


class Small(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Conv1d(2, 8, 5, 3), nn.ReLU())


class Branching(Small):
    def forward(self, windows):
        return super().forward(windows) * (1 if windows.min() > 0 else -1)


class Fourier(Small):
    def forward(self, windows):
        return super().forward(torch.fft.fft(windows).abs())


class InPlace(Small):
    def forward(self, windows):
        return super().forward(windows).sigmoid().add_(1)


class Scalar(Small):
    def forward(self, windows):
        return windows.sum()


@pytest.mark.parametrize("method", recipes.METHODS)
def test_it_trains_under_every_method_and_its_file_scores_the_same(method, replica, tmp_path):
    trained = paralimr_training.train(replica, tmp_path, method=method, encoder=Small, **FEW)
    assert paralimr_training.evaluate(trained, replica)["by_class"] == trained.stages[1]["by_class"]


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [
        (Branching, "computes something else"),
        (Fourier, "cannot be exported"),
        (InPlace, "cannot be trained"),
        (Scalar, "for a batch of 3 it gave"),
        ("absent:Net", "cannot import"),
        ("os:system", "no torch.nn.Module"),
    ],
)
def test_a_bad_one_is_refused_before_any_training(encoder, cause, replica, tmp_path):
    with pytest.raises(ParalimrError, match=cause):
        paralimr_training.train(replica, tmp_path / "run", encoder=encoder, **FEW)
    assert not (tmp_path / "run").exists()


def test_a_changed_class_does_not_resume_the_old_ones_run(replica, tmp_path, monkeypatch):
    paralimr_training.train(replica, tmp_path, encoder=Small, **FEW)
    monkeypatch.setattr(Small, "forward", lambda self, windows: self[0](windows).tanh())
    with pytest.raises(ParalimrError, match="encoder's digest was"):
        paralimr_training.train(replica, tmp_path, encoder=Small, **FEW)


def test_the_command_imports_only_what_the_user_names(
    replica, tmp_path, command, refusal, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "my_nets.py").write_text(MODULE)
    train, own = ["train", "--data", replica, "--epochs", 1], "--set=encoder=my_nets:Flat"
    command(*train, "--order", "BPSK,GFSK", "--out", "first", own)
    del sys.modules["my_nets"]
    assert json.loads(command("evaluate", "first/model.pt", replica, "--json"))["count"]
    more = [*train, "--order", "PAM4", "--out", "more", "--from"]
    assert "give --set encoder=my_nets:Flat" in refusal(*more, "first/model.pt")
    assert "my_nets" not in sys.modules
    assert "has another encoder" in refusal(*train, "--out", "more", "--from", "rml2016", own)
    command(*more, "first/model.pt", own, "--set", "min_steps=0")


def test_the_notebook_runs_and_its_flowgraph_tags_with_the_result(tmp_path):
    cells = json.loads((ROOT / "examples" / "own_encoder.ipynb").read_bytes())["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.splitlines()[-1] == "tagged: OOK, BPSK, 2FSK, QPSK"
