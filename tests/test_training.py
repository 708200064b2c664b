import json
import shutil
import subprocess
import sys
import time
from dataclasses import MISSING, fields, replace

import numpy as np
import pytest
import torch
from filelock import FileLock

import paralimr_training
from paralimr import load_model
from paralimr_training import recipes
from paralimr_training.datasets import open_dataset
from paralimr_training.datasets.dataset import TRAIN
from paralimr_training.datasets.examples import Examples
from paralimr_training.method import losses
from paralimr_training.method.batches import BatchMaker
from paralimr_training.method.objective import Objective
from paralimr_training.method.pool import Pool
from paralimr_training.network.paralimr_network import Network
from paralimr_training.runs import outputs, training
from paralimr_training.runs.plan import plan_stages
from paralimr_training.runs.settings import RunSettings
from paralimr_training.state.learning_state import LearningState, state_path
from support import ROOT, TINY_TRAINING


def test_each_stage_leaves_a_model_its_state_and_its_accuracy(tiny_run):
    for stage, count in ((1, 2), (2, 3), (3, 4)):
        model = tiny_run / f"stage-{stage}" / "model.pt"
        state = LearningState.load(state_path(model))
        assert load_model(model).card.classes == ("BPSK", "GFSK", "AM-SSB", "PAM4")[:count]
        assert state.memory.labels.bincount().tolist() == [40] * count
        report = json.loads(model.with_name("accuracy.json").read_text())
        assert list(report["by_snr"]) == [str(snr) for snr in range(-4, 20, 2)]
    assert min(report["by_class"]["GFSK"], report["by_class"]["AM-SSB"]) > 0.8  # not forgotten
    assert (tiny_run / "model.pt").read_bytes() == model.read_bytes()


def test_no_test_window_or_discarded_old_window_reaches_training(replica, tmp_path, monkeypatch):
    dataset = open_dataset(replica)
    row_of = {w.tobytes(): row for row, w in enumerate(dataset.read(np.arange(len(dataset))))}
    seen, read = {}, Pool.read

    def watched(pool, rows):  # inputs, donors and references all pass through here
        seen.setdefault(pool, set()).update(row_of[w.numpy().tobytes()] for w in pool.windows[rows])
        return read(pool, rows)

    monkeypatch.setattr(Pool, "read", watched)
    monkeypatch.setattr(outputs, "model_archive", lambda *_: b"")
    monkeypatch.setattr(training, "_write_report", lambda *_: None)
    recipe = replace(recipes.paper(), blocks=1, epochs=3, exemplars=7, batch_size=16)
    stages = (("BPSK", "QPSK"), ("GFSK",), ("WBFM",))
    training.train(dataset, RunSettings(recipe=recipe, stages=stages, min_snr=10), tmp_path, "cpu")
    parts = dataset.split(0, recipe.validation_share, recipe.test_share)
    exemplars = set()
    for stage, (classes, rows) in enumerate(zip(stages, seen.values(), strict=True), 1):
        new = {row for row in dataset.select(classes, 10).tolist() if parts[row] == TRAIN}
        assert rows == new | exemplars
        state = LearningState.load(state_path(tmp_path / f"stage-{stage}" / "model.pt"))
        kept = {row_of[window.numpy().tobytes()] for window in state.memory.windows}
        assert len(kept) == 7 * len(state.classes)
        assert kept <= rows
        exemplars = kept


def loss_of(network, batches, rows, alpha):
    return Objective(network, batches)(batches.made(rows), torch.tensor(alpha))


def test_the_objective_adds_up_the_three_losses():
    recipe = replace(recipes.paper(), blocks=1, substitution="none", mixed_precision=False)
    teacher, network = (Network(recipe.architecture(128), count).eval() for count in (2, 3))
    windows, labels = torch.randn(3, 2, 128), torch.arange(3)
    examples = Examples(windows, labels, torch.zeros(3))
    pool = Pool(examples, Examples.empty(128), 3, torch.device("cpu"))
    loss = loss_of(network, BatchMaker(pool, "ABC", recipe, teacher), labels, 0.25)
    logits, decoded = network(windows), network.decoder(network.encoder(windows)[1])
    references = windows / windows.abs().amax(dim=(1, 2), keepdim=True)
    expected = torch.nn.functional.cross_entropy(logits, labels)
    expected += 0.25 * losses.reconstruction_loss(decoded, references)
    expected += 0.5 * losses.distillation_loss(logits, teacher(windows), 2)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)


def test_a_killed_run_resumes_to_the_same_result(replica, tiny_run, tmp_path, command):
    arguments = ["--data", replica, "--out", tmp_path, *TINY_TRAINING]
    trainer = ROOT / "python_training" / "train_incremental.py"
    with subprocess.Popen([sys.executable, trainer, *arguments]) as process:
        while not (tmp_path / "stage-2" / "checkpoint.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "model.pt").exists()
    command("train", *arguments)
    for name in ("model.state.safetensors", "stage-3/accuracy.json"):
        assert (tmp_path / name).read_bytes() == (tiny_run / name).read_bytes()
    assert load_model(tmp_path / "model.pt").card == load_model(tiny_run / "model.pt").card


def test_a_run_is_never_overwritten(replica, tiny_run, tmp_path, refusal):
    folder = shutil.copytree(tiny_run, tmp_path / "run")
    before = {path: path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"}
    same = ["train", "--data", replica, "--out", folder, *TINY_TRAINING]
    assert "different run (seed was 0, now 1)" in refusal(*same, "--seed", 1)
    with FileLock(folder / ".lock"):
        assert "another process" in refusal(*same)
    assert "holds other files" in refusal("train", "--data", replica, "--out", tmp_path)
    assert before == {path: path.read_bytes() for path in before}


def test_default_stages(replica, outside_data):
    assert plan_stages(open_dataset(replica), None, None) == (
        ("CPFSK", "AM-SSB", "QAM16", "PAM4", "8PSK"),
        ("BPSK", "GFSK", "QAM64"),
        ("WBFM", "QPSK", "AM-DSB"),
    )
    subset = open_dataset(outside_data / "rml" / "RML2016.04C-subset.pkl")
    assert list(map(len, plan_stages(subset, None, None))) == [4, 2, 2]


def test_other_orders(replica):
    dataset = open_dataset(replica)
    assert plan_stages(dataset, "printed", None)[2] == ("QAM16", "QPSK", "QAM64")
    assert plan_stages(dataset, "16qam, bpsk,PAM4", [2, 1]) == (("QAM16", "BPSK"), ("PAM4",))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--stages", "5,3"], "adds up to 8"),
        (["--stages", "five"], "takes numbers"),
        (["--order", "BPSK,LoRa"], "no class 'LoRa'"),
        (["--set", "colour=red"], "KEY one of"),
        (["--set", "epochs=many"], "whole number"),
        (["--set", "temperature=nan"], "temperature must be"),
        (["--min-snr", "40"], "too few"),
        (["--device", "cuda:99"], "not available"),
    ],
)
def test_bad_settings_leave_nothing_behind(replica, tmp_path, refusal, options, cause):
    assert cause in refusal("train", "--data", replica, "--out", tmp_path / "run", *options)
    assert not (tmp_path / "run").exists()


def test_evaluate_uses_the_test_split_only_on_the_models_own_data(
    replica, tiny_run, tmp_path, command, refusal
):
    def score(*arguments):
        return json.loads(command("evaluate", *arguments, "--json"))

    model, renamed = tiny_run / "model.pt", shutil.copy(replica, tmp_path / "renamed.h5")
    trained = json.loads((tiny_run / "stage-3" / "accuracy.json").read_text())
    own = score(model, renamed, "--engine", "torchscript")
    assert own == {key: trained[key] for key in own}
    assert own["count"] == 4 * 12 * 4
    assert score(model, replica, "--split", "all")["count"] == 4 * 20 * 20
    assert score("rml2016", replica)["count"] == 11 * 20 * 20
    assert "no test split" in refusal("evaluate", "rml2016", replica, "--split", "test")
    assert "1024 samples" in refusal("evaluate", "live", replica)


def test_info(replica, command, refusal):
    dataset, model = (json.loads(command("info", name, "--json")) for name in (replica, "rml2016"))
    assert (dataset["count"], dataset["window"], model["window"]) == (4400, 128, 128)
    assert sorted(model["classes"]) == dataset["classes"]
    assert "stages: CPFSK, AM-SSB, QAM16, PAM4, 8PSK | BPSK" in command("info", "rml2016")
    assert "neither a file" in refusal("info", "absent")


def test_lwf_leaves_the_old_classes_to_distillation():
    recipe = replace(recipes.paper(), blocks=1, mixed_precision=False, **recipes.METHODS["lwf"])
    teacher, network = (Network(recipe.architecture(128), count).eval() for count in (2, 4))
    new = Examples(torch.randn(2, 2, 128), torch.tensor([2, 3]), torch.zeros(2))
    pool = Pool(new, Examples.empty(128), 4, torch.device("cpu"))
    loss = loss_of(network, BatchMaker(pool, "ABCD", recipe, teacher), torch.arange(2), 0.0)
    logits = network(new.windows)
    expected = torch.nn.functional.cross_entropy(logits[:, 2:], torch.arange(2))
    expected += 0.5 * losses.distillation_loss(logits, teacher(new.windows), 2)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4)


def test_a_stage_that_learns_nothing_says_so(tmp_path, capsys):
    rng = np.random.default_rng(0)
    static = paralimr_training.make_dataset(rng.standard_normal((600, 2, 64)), np.arange(600) % 3)
    trained = paralimr_training.train(static, tmp_path, stages=[3], epochs=1)
    assert "stage 1 ends at chance" in capsys.readouterr().err
    assert "at chance after stage 1" in trained.report.read_text(encoding="utf-8")


def test_the_papers_recipe_states_every_setting():
    assert all(field.default is MISSING for field in fields(recipes.Recipe))


def test_a_later_stage_on_other_data_keeps_the_first_datasets_test_split(
    tiny_run, replica, tmp_path
):
    windows = np.random.default_rng(0).standard_normal((60, 2, 128))
    static = paralimr_training.make_dataset(windows, ["static"] * 60)
    first = tiny_run / "model.pt"
    later = paralimr_training.add_stage(first, static, tmp_path, epochs=1)
    assert {paralimr_training.evaluate(m, replica)["count"] for m in (first, later)} == {4 * 12 * 4}
