import json
import shutil

import numpy as np
import pytest
from gnuradio import blocks, gr, paralimr

import captures
import learning
from paralimr import Surveyor, load_model
from paralimr.engines import open_engine
from paralimr.windows import as_planes
from paralimr_cli.main import main
from paralimr_training.datasets import open_dataset
from paralimr_training.state.learning_state import LearningState, state_of, state_path
from paralimr_training.synthesis import live
from paralimr_training.teaching.clips import gather
from paralimr_training.teaching.objections import objections
from paralimr_training.teaching.sources import open_sources
from paralimr_training.teaching.variations import varied_blocks
from support import SHORT_LESSON, TINY_TRAINING, bpsk, fsk, in_noise, noise, tone, two_bursts

QUICK = ("--set", "min_steps=40", "--set", "epochs=1", "--set", "exemplars=36")


@pytest.fixture(scope="module")
def chirps(tmp_path_factory):
    return captures.first_capture("LoRa", tmp_path_factory.mktemp("chirps"), seconds=2)


@pytest.fixture(scope="module")
def own_model(tmp_path_factory):
    """`tiny_run` keeps so few windows that two unlucky ones refuse a lesson."""
    folder = tmp_path_factory.mktemp("own")
    main(["generate", "rml2016", "--per-class", "50", "--out", str(folder / "replica.h5")])
    options = ["--order", "BPSK,QPSK,AM-DSB,PAM4", "--stages", "4", "--epochs", "10"]
    options += ["--set", "batch_size=32", "--out", str(folder / "run")]
    main(["train", "--data", str(folder / "replica.h5"), *options])
    return folder / "run" / "model.pt"


def test_bursts_are_found_gaps_and_spurs_ignored_and_time_is_split(tmp_path):
    bursts = [
        part
        for n in range(10)
        for part in (150_000 * (n == 5) + 9000, (1 + n / 10) * bpsk(600, 10, 0.2, n))
    ]
    samples = in_noise(*bursts, 9000)
    (samples + 0.05 * tone(len(samples), -0.3)).tofile(tmp_path / "a.cf32")
    footage = gather(open_sources([f"X={tmp_path / 'a.cf32'}"]))["X"]
    assert footage.sample_count == pytest.approx(10 * 600 * 3.45, rel=0.06)
    powers = [[clip.power for clip in part] for part in footage.parts]  # which rise with time
    assert max(powers[0]) <= min(powers[1]) <= max(powers[1]) <= min(powers[2])
    assert footage.parts[0][0].snr_db == pytest.approx(30, abs=2)


def test_labels_come_from_annotations_with_their_bands(tmp_path):
    in_noise(bpsk(4000, 10, 0.2) + 0.5 * fsk(2000, 20, 2, -0.2)).tofile(tmp_path / "a.sigmf-data")
    boxes = [("one", 1.015e6, 1.025e6), ("two", 0.974e6, 0.986e6), ("unknown", 1e6, 1.001e6)]
    metadata = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1e5},
        "captures": [{"core:sample_start": 0, "core:frequency": 1e6}],
        "annotations": [
            {
                "core:sample_start": 0,
                "core:label": label,
                "core:freq_lower_edge": low,
                "core:freq_upper_edge": high,
            }
            for label, low, high in boxes
        ],
    }
    (tmp_path / "a.sigmf-meta").write_text(json.dumps(metadata))
    footage = gather(open_sources([str(tmp_path / "a.sigmf-meta")]))
    centres = {label: own.parts[0][0].band.centre for label, own in footage.items()}
    assert centres == pytest.approx({"one": 0.2, "two": -0.2}, abs=0.01)


def test_too_little_signal_and_bad_requests_leave_nothing(tmp_path, refusal, tiny_run, chirps):
    noise(300_000).tofile(tmp_path / "noise.cf32")
    two_bursts()[:22_000].tofile(tmp_path / "scrap.cf32")
    shutil.copy(tiny_run / "model.pt", tmp_path / "alone.pt")
    shutil.copy(tiny_run / "model.pt", tmp_path / "mixed.pt")
    shutil.copy(state_path(tiny_run / "stage-1" / "model.pt"), state_path(tmp_path / "mixed.pt"))
    before = sorted(tmp_path.iterdir())
    for model, addition, out, cause in (
        ("live", f"X={tmp_path}/noise.cf32", "new.pt", "too little signal for X"),
        ("live", f"X={tmp_path}/scrap.cf32", "new.pt", "too little signal for X"),
        ("live", f"{tmp_path}/scrap.cf32", "new.pt", "LABEL=RECORDING"),
        ("live", f"={chirps}", "new.pt", "a label must be"),
        ("live", f"X={chirps}", "alone.pt", "already exists"),
        (tmp_path / "alone.pt", f"X={chirps}", "new.pt", "needs alone.state.safetensors"),
        (tmp_path / "mixed.pt", f"X={chirps}", "new.pt", "of another model"),
    ):
        assert cause in refusal("learn", model, "--add", addition, "--out", tmp_path / out)
    assert sorted(tmp_path.iterdir()) == before


def test_a_known_modulation_under_a_new_name_needs_its_rate(tmp_path, refusal):
    in_noise(bpsk(20_000, 10, 0.1), level=0.3).tofile(tmp_path / "a.cf32")
    line = refusal("learn", "live", "--add", f"Sat={tmp_path}/a.cf32", "--out", tmp_path / "m.pt")
    assert "Sat cannot be told from BPSK except by its symbol rate; give --rate" in line
    assert [path.name for path in tmp_path.iterdir()] == ["a.cf32"]


def test_kinds_are_taught_at_once_and_a_bad_label_spoils_no_other(tmp_path, refusal):
    (folder := tmp_path / "sat").mkdir()
    in_noise(bpsk(5000, 10, 0.1)).tofile(folder / "a.cf32")
    in_noise(fsk(4000, 20, 2, 0.1)).tofile(tmp_path / "fsk.cf32")
    additions = [f"Sat={folder}", f"QPSK={tmp_path}/fsk.cf32", f"Twin={folder}"]
    options = [*(part for each in additions for part in ("--add", each)), "--rate", "100k"]
    line = refusal("learn", "live", *options, "--out", model := tmp_path / "m.pt")
    assert "given as QPSK is plainly 2FSK. Twin cannot be told from Sat" in line
    assert state_of(load_model(model)).classes == load_model("live").card.classes

    samples = in_noise(9000, bpsk(2000, 50, -0.2, 1), 90_000, bpsk(2000, 45, -0.2), 9000, level=0.3)
    surveyor = Surveyor(model, sample_rate=500e3, device="cpu")
    rows = [row for row in surveyor.push(samples) + surveyor.flush() if row.state == "closed"]
    assert [(row.label, row.kind_of) for row in rows] == [("Sat", "BPSK"), ("BPSK", None)]
    for label, count in (("BPSK", 190_000), ("Sat", 100_000)):
        graph, sink = gr.top_block(), blocks.vector_sink_c()
        classifier = paralimr.classifier(model, sample_rate=500e3, device="cpu")
        graph.connect(blocks.vector_source_c(samples), classifier, paralimr.gate(label), sink)
        graph.run()
        assert len(sink.data()) == pytest.approx(count, rel=0.02)


def test_a_band_picks_the_weaker_signal_out_of_a_crowded_capture(tmp_path, command):
    in_noise(bpsk(4000, 10, 0.2) + 0.3 * fsk(2000, 20, 2, -0.2)).tofile(tmp_path / "a.cf32")
    options = ["--add", f"Pager={tmp_path}/a.cf32", "--rate", "100k", "--band", "-35k:-5k"]
    said = command("learn", "live", *options, "--out", tmp_path / "m.pt")
    assert "Pager is a kind of 2FSK" in said
    assert load_model(tmp_path / "m.pt").card.kinds["Pager"].figures[
        "symbol_rate"
    ] == pytest.approx(5000, rel=0.002)


def test_a_label_that_training_refuses_is_left_out_and_the_rest_trained_again(
    own_model, chirps, tmp_path
):
    additions = [f"--add={label}={chirps}" for label in ("One", "Same")]
    additions.append(f"--add=Pulses={captures.first_capture('Barker', tmp_path, seconds=2)}")
    with pytest.raises(SystemExit):
        main(["learn", str(own_model), *additions, "--out", str(tmp_path / "m.pt")])
    taught = load_model(tmp_path / "m.pt").card.classes[4:]
    assert "Pulses" in taught
    assert not {"One", "Same"} <= set(taught)


def test_a_correction_carries_over_to_other_recordings(tmp_path, command):
    captures.first_capture("Rotated", tmp_path, seconds=3)
    assert captures.share_named("live", "Rotated", 2, label="BPSK") < 0.2
    addition = f"BPSK={tmp_path}/Rotated.sigmf-meta"
    command("learn", "live", "--add", addition, "--out", tmp_path / "m.pt", *SHORT_LESSON)
    assert captures.share_named(tmp_path / "m.pt", "Rotated", 2, label="BPSK") > 0.8


def test_a_new_class_leaves_the_old_logits_as_they_were(tmp_path, command, monkeypatch):
    monkeypatch.setattr(live, "blocks", None)  # so no old class is generated anew
    addition = f"Barker={captures.first_capture('Barker', tmp_path, seconds=3)}"
    command("learn", "live", "--add", addition, "--out", tmp_path / "m.pt")
    assert captures.share_named(tmp_path / "m.pt", "Barker", 2) > 0.9
    models = load_model("live"), load_model(tmp_path / "m.pt")
    windows = as_planes(two_bursts()[: 64 * 1024].reshape(-1, 1024))
    for engine in ("openvino", "torchscript"):
        before, after = (open_engine(model, "cpu", engine).logits(windows) for model in models)
        assert after[:, :-1] == pytest.approx(before, abs=1e-4)
    assert models[0].card.temperature == models[1].card.temperature
    assert state_of(models[1]).generated_features


def test_objections_by_hand():
    def faults(after, taught="N"):
        labels = np.array([0] * 10 + [1] * 10 + [2] * 10)
        choices = labels, labels.clip(max=1), np.array(after)
        return str(list(objections(("A", "unknown", "N"), 2, [taught], {"unknown"}, *choices)))

    assert faults([0] * 10 + [2] * 20) == "[]"
    assert "20% of A would be called N" in faults([2] * 2 + [0] * 8 + [1] * 10 + [2] * 10)
    assert "40% of N would be called A" in faults([0] * 10 + [1] * 10 + [0] * 4 + [2] * 6)
    assert "A would lose 30%" in faults([1] * 3 + [0] * 7 + [1] * 10 + [2] * 10)


@pytest.mark.parametrize("base", ["rml2016", "trained"])
def test_models_without_tuning_learn_again_and_again(base, own_model, chirps, tmp_path, command):
    first = load_model(own_model if base == "trained" else base)
    label = 'Lo"Ra, é'
    options = ["--add", f"{label}={chirps}"]
    table = command("learn", first.path, *options, "--out", tmp_path / "1.pt")
    assert float(next(row for row in table.splitlines() if label in row).split()[-1][:-1]) > 80
    command("learn", tmp_path / "1.pt", *options, "--out", tmp_path / "2.pt")
    second = load_model(tmp_path / "2.pt")
    assert second.card.classes == (*first.card.classes, label)
    assert first.path.read_bytes() == first.archive
    assert (state_of(second).memory.labels == len(first.card.classes)).sum() == 480
    assert len(second.archive) < 1.05 * len(first.archive)  # no samples came with it


def test_a_kill_while_saving_leaves_no_model(tiny_run, chirps, tmp_path, command, monkeypatch):
    def killed(state, path):
        raise KeyboardInterrupt

    monkeypatch.setattr(LearningState, "save", killed)
    with pytest.raises(SystemExit):
        command(
            "learn",
            tiny_run / "model.pt",
            "--add",
            f"X={chirps}",
            "--out",
            tmp_path / "m.pt",
            *QUICK,
        )
    assert list(tmp_path.iterdir()) == []


def test_dataset_then_train_from_live(chirps, tmp_path, command):
    command("dataset", "--add", f"LoRa={chirps}", "--windows", 300, "--out", tmp_path / "d.h5")
    dataset = open_dataset(tmp_path / "d.h5")
    assert np.bincount(dataset.parts).tolist() == [300, 100, 100]
    command("train", "--data", dataset.path, "--from", "live", "--out", tmp_path / "run", *QUICK)
    report = json.loads((tmp_path / "run" / "stage-1" / "accuracy.json").read_text())
    assert min(report["by_class"][name] for name in ("LoRa", "BPSK", "GMSK")) > 0.8


def test_train_from_a_trained_model_adds_only_what_is_new(
    replica, tiny_run, tmp_path, command, refusal
):
    options = [
        "--data",
        replica,
        "--from",
        tiny_run / "model.pt",
        "--out",
        tmp_path / "run",
        *TINY_TRAINING[4:],
    ]
    assert "already has every class" in refusal("train", *options, "--order", "BPSK,GFSK")
    assert "give --seed 0" in refusal("train", *options, "--seed", 1)
    command("train", *options, "--from", "rml2016", "--epochs", 1, "--out", tmp_path / "more")
    before, after = (load_model(name).card for name in ("rml2016", tmp_path / "more/model.pt"))
    assert after.classes == before.classes
    assert after.provenance["weights"] != before.provenance["weights"]
    assert "takes tuned windows" in refusal("train", *options, "--from", "live")
    command("train", *options, "--order", "BPSK,WBFM,CPFSK", "--stages", "1,1")
    (entry,) = json.loads((tmp_path / "run" / "report.json").read_bytes())["entries"]
    assert [len(stage["classes"]) for stage in entry["confusion"]] == [4, 5, 6]
    stages = load_model(tmp_path / "run" / "model.pt").card.provenance["stages"]
    assert stages == [["BPSK", "GFSK"], ["AM-SSB"], ["PAM4"], ["WBFM"], ["CPFSK"]]


def test_swaps_lose_no_sample():
    in_step, passed, _ = learning.swap_often(6)
    assert in_step
    assert passed > 100_000


def test_short_bursts_also_teach_the_continuous_signal(tmp_path):
    bursts = [part for n in range(40) for part in (3000, fsk(130, 10, 1, 0.1, n))]
    in_noise(*bursts, 3000, level=0.02).tofile(path := tmp_path / "bursts.cf32")
    footage = gather(open_sources([f"X={path}"]))["X"]
    assert max(len(clip.samples) for clip in footage.parts[0]) < 1024
    windows = next(iter(varied_blocks({0: footage}, 1024, True, 100, seed=0))).windows
    assert 0.3 < np.mean(windows[:, -1] != 0) < 0.9
