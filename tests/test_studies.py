import csv
import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from paralimr_training import recipes
from paralimr_training.datasets import open_dataset
from paralimr_training.loop.turns import in_turns
from paralimr_training.reports import write_report
from paralimr_training.reports.figures import accuracy_curves
from paralimr_training.reports.results import Entry, Results
from paralimr_training.runs import run
from paralimr_training.runs.settings import RunSettings
from paralimr_training.state.learning_state import LearningState
from paralimr_training.studies.published import table_3
from paralimr_training.studies.shared_runs import finished, folder_of

TINY = ["--quick", "--per-class", 10, "--epochs", 1, "--min-snr", 14, "--device", "cpu"]
FOUR_CLASSES = ["--order", "BPSK,GFSK,AM-SSB,PAM4", "--stages", "2,2"]


@pytest.fixture
def trained_stages(monkeypatch):
    stages, add_stage = [], run.add_stage

    def counted(*arguments, **settings):
        stages.append(settings["stage"])
        return add_stage(*arguments, **settings)

    monkeypatch.setattr(run, "add_stage", counted)
    return stages


def report_of(output):
    return json.loads(Path(re.search(r"report: (.*)\.html", output)[1] + ".json").read_bytes())


def scores(classes, counts):
    confusion = {"0": counts, "2": np.diag(np.sum(counts, axis=1)).tolist()}
    return {"classes": classes, "confusion": confusion, "validation": {"accuracy": 1}, "seconds": 1}


def entry_by_hand(names="ABC"):
    first = scores(list(names[:2]), [[9, 1], [1, 9]])
    second = scores(list(names), [[5, 1, 4], [0, 7, 3], [1, 0, 9]])
    return Entry("by hand", {}, [[first, second]])


def test_the_papers_measures_against_values_worked_out_by_hand():
    entry = entry_by_hand()
    assert entry.accuracy(1, "0") == pytest.approx(21 / 30)
    assert entry.accuracy(1, "0", of=0) == pytest.approx(12 / 20)
    assert entry.accuracy(1, "0", of=1) == pytest.approx(9 / 10)
    assert entry.accuracy(1) == pytest.approx(51 / 60)
    assert entry.forgetting() == pytest.approx(38 / 40 - 32 / 40)


def test_labels_stay_text_in_reports(tmp_path):
    names = ["=1+1", "<script>alert(1)</script>", r"$\broken{$"]
    write_report(Results("<b>", "<i>", [entry_by_hand(names)]), tmp_path / "report")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not re.search(r"<(script|b|i)>|(src|href)=\"(?!data:)", page)
    with (tmp_path / "report.csv").open(encoding="utf-8", newline="") as file:
        assert {row["classes"][0] for row in csv.DictReader(file)} == {"'", "$"}


def test_every_run_writes_its_report(tiny_run):
    (entry,) = json.loads((tiny_run / "report.json").read_bytes())["entries"]
    overall = [r for r in entry["accuracy"] if r["snr"] is None and r["classes_of_stage"] is None]
    last = json.loads((tiny_run / "stage-3/accuracy.json").read_bytes())
    assert overall[-1]["accuracy"] == pytest.approx(last["accuracy"])
    page = (tiny_run / "report.html").read_text(encoding="utf-8")
    assert ("replica" in page, page.count("data:image/png")) == (True, 4)
    assert page.index("Confusion and") < page.index("<h3>After stage 1")
    assert "<h4>" not in page


def test_compare_shares_stages_resumes_and_shows_forgetting(tmp_path, command, trained_stages):
    options = ["study", "compare", "--out", tmp_path, *TINY, *FOUR_CLASSES, "--epochs", 40]
    methods = [f"--method={name}" for name in ("icarl", "finetune", "paralimr", "joint")]
    output = command(*options, *methods)
    assert trained_stages == [1, 2, 2, 1, 2, 1]  # joint starts its second stage afresh
    assert command(*options, *methods) == output
    assert len(trained_stages) == 6
    forgetting = {entry["name"]: entry["forgetting"][0] for entry in report_of(output)["entries"]}
    assert forgetting["finetune"] > forgetting["icarl"] + 0.3


def test_a_borrowed_stage_changes_no_result(replica, tmp_path, command):
    options = ["study", "compare", "--data", replica, *TINY, *FOUR_CLASSES, "--method", "lwf"]
    shared = command(*options[:-2], "--method=icarl", "--method=lwf", "--out", tmp_path / "shared")
    alone = command(*options, "--out", tmp_path / "alone")
    assert (
        report_of(shared)["entries"][1]["confusion"] == report_of(alone)["entries"][0]["confusion"]
    )


def test_runs_at_once_train_in_other_processes_and_keep_their_own_exemplars(
    replica, tmp_path, command, trained_stages
):
    options = ["study", "memory", "--data", replica, *TINY, *FOUR_CLASSES, "--method=icarl"]
    command(*options, "--jobs", 2, "--out", tmp_path)
    assert not trained_stages
    kept = {}
    for record in tmp_path.glob("runs/*/run.json"):
        settings = json.loads(record.read_bytes())
        state = LearningState.load(record.with_name("stage-1") / "model.state.safetensors")
        if len(settings["stages"]) == 2:
            kept[settings["recipe"]["exemplars"]] = len(state.memory.labels), state.weights_digest
    assert [kept[size][0] for size in (0, 5, 20)] == [0, 10, 40]
    assert len({digest for _, digest in kept.values()}) == 1


def test_runs_that_take_turns_end_as_they_would_alone(replica, tmp_path):
    dataset, device = open_dataset(replica), torch.device("cpu")
    recipe, stages = (
        recipes.chosen("fast", "paralimr", 2, batch_size=16),
        (("BPSK", "GFSK"), ("PAM4",)),
    )
    runs = [
        run.Run(dataset, RunSettings(recipe=recipe, stages=stages, seed=seed, min_snr=10), device)
        for seed in (0, 1)
    ]
    in_turns([partial(finished, each, tmp_path / "together") for each in runs], device)
    for each in runs:
        finished(each, tmp_path / "alone")
        states = (folder_of(each, tmp_path / name) / "stage-2" for name in ("together", "alone"))
        assert len({(folder / "model.state.safetensors").read_bytes() for folder in states}) == 1


def test_ablation_stands_beside_table_3(replica, tmp_path, command):
    output = command("study", "ablation", "--data", replica, "--out", tmp_path, *TINY, "--seeds", 2)
    entries = report_of(output)["entries"]
    assert [entry["name"] for entry in entries] == ["icarl", "ss", "pr", "paralimr"]
    row = next(r for r in entries[3]["accuracy"] if (r["stage"], r["snr"]) == (3, 18))
    assert (row["paper"], row["deviation"] >= 0) == (0.8795, True)
    assert table_3("paralimr")["0"] == [98.54, 88.32, 84.32]


def test_sensitivity_trains_each_distinct_setting_once(replica, tmp_path, command, trained_stages):
    options = ["--data", replica, "--out", tmp_path, *TINY, *FOUR_CLASSES]
    assert len(report_of(command("study", "sensitivity", *options))["entries"]) == 15
    assert (trained_stages.count(1), trained_stages.count(2)) == (6, 12)


def test_channels_tests_on_the_other_channel(tmp_path, command, refusal):
    options = ["study", "channels", "--out", tmp_path, *TINY, *FOUR_CLASSES, "--method=paralimr"]
    entries = report_of(command(*options, "--baseline-epochs", 1, "--per-class", 20))["entries"]
    assert [entry["name"] for entry in entries[::2]] == [
        f"{pair}: paralimr" for pair in ("combined → awgn", "awgn → rayleigh", "rayleigh → rician")
    ]
    spreads = {}
    for name in ("awgn", "rician", "rayleigh", "combined"):
        dataset = open_dataset(tmp_path / "data" / f"{name}-20.h5")
        powers = np.square(dataset.read(dataset.select(["GFSK", "CPFSK"], 10))).sum(axis=(1, 2))
        spreads[name] = powers.std() / powers.mean()
    assert spreads["awgn"] < 0.1 < min(spreads["rician"], spreads["rayleigh"]) < spreads["combined"]
    assert "its own four datasets" in refusal(*options, "--replica", "rml2018")


def test_the_rml2018_replica_runs_as_12_6_6(tmp_path, command):
    options = ["--replica", "rml2018", "--out", tmp_path, *TINY, "--min-snr", 30]
    (entry,) = report_of(command("study", "compare", *options, "--method=paralimr"))["entries"]
    assert [len(stage["classes"]) for stage in entry["confusion"]] == [12, 18, 24]
    dataset = open_dataset(tmp_path / "data" / "rml2018-10.h5")
    assert (len(dataset), dataset.window) == (24 * 26 * 10, 1024)


def test_memory_sets_each_size_beside_all_classes_at_once(replica, tmp_path, command):
    options = ["--data", replica, "--out", tmp_path, *TINY, *FOUR_CLASSES, "--method=icarl"]
    report = report_of(output := command("study", "memory", *options))
    *staged, bound = report["entries"]
    assert [entry["settings"]["recipe"]["exemplars"] for entry in staged] == [0, 5, 20, 100, 480]
    assert (bound["name"], len(bound["confusion"])) == ("all classes at once", 1)
    assert output.startswith("This study was --quick")
    assert "<h4>This study was --quick" in next(tmp_path.glob("*.html")).read_text("utf-8")


def test_all_panels_of_a_figure_have_the_same_axes():
    panels = accuracy_curves([entry_by_hand()], [(0, None), (1, 0)]).axes
    assert panels[0].get_ylim() == panels[1].get_ylim()
    assert panels[0].get_ylim()[0] < 60
