import json
import os
import re
import subprocess
import sys
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.jit._serialization import load

from foreign_models import LeavesATrace, WhichIsLouder
from paralimr import ParalimrError, Recognizer, load_model
from paralimr.engines import cuda_engine, open_engine, openvino_engine
from paralimr.engines.torch_graph import TorchGraph
from paralimr.engines.torchscript_engine import load_module
from paralimr.model_card import ModelCard
from paralimr.model_file import CARD_ENTRY, GRAPH_ENTRY
from paralimr.windows import as_planes
from paralimr_training import recipes
from paralimr_training.export.archive import torchscript_archive
from paralimr_training.export.folding import folded_classifier
from paralimr_training.export.graph import onnx_graph
from paralimr_training.network.nearest_mean import with_nearest_mean_head
from paralimr_training.network.paralimr_network import Network
from support import ROOT, replica_stream, save_torchscript, two_bursts, with_entry_changed

WINDOWS = as_planes(replica_stream(["BPSK", "GFSK", "PAM4"], 50).reshape(-1, 128))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_plain_torch_opens_a_model_and_the_engines_agree_at_any_gain():
    model = load_model("rml2016")
    expected = load(model.path)(torch.from_numpy(WINDOWS.copy())).argmax(dim=1).numpy()
    assert np.mean(np.array(model.card.classes)[expected[:50]] == "BPSK") > 0.9
    for engine, name in (("auto", "openvino int8"), ("torchscript", "torchscript cpu")):
        opened = open_engine(model, "cpu", engine)
        assert opened.name == name
        for gain in np.float32([1e-20, 1, 1e20]):
            assert np.mean(opened.logits(WINDOWS * gain).argmax(axis=1) == expected) > 0.98


def test_a_model_file_holds_no_paths(tiny_run):
    entries = []
    with_entry_changed((tiny_run / "model.pt").read_bytes(), "", lambda c: entries.append(c) or c)
    for path in (ROOT, tiny_run.parent, sys.prefix):
        assert not any(os.fsencode(path) in content for content in entries)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_is_refused_or_harmless(tmp_path, place, truncate):
    intact = load_model("rml2016")
    content, at = bytearray(intact.archive), int(place * len(intact.archive))
    content[at] ^= 0x10
    (tmp_path / "m.pt").write_bytes(content[:at] if truncate else content)
    try:
        loaded = load_model(tmp_path / "m.pt")
    except ParalimrError as error:
        assert "m.pt" in str(error)
    else:
        assert (loaded.card, loaded.graph) == (intact.card, intact.graph)


@pytest.mark.parametrize(
    ("entry", "change", "cause"),
    [
        (".json", lambda c: json.dumps({**json.loads(c), "format_version": 99}), "newer"),
        (".json", lambda c: json.dumps({**json.loads(c), "classes": ["A"]}), "has 1 labels"),
        (".json", lambda c: "[]", "damaged"),
        (".onnx", lambda c: c[:1000], "cannot run"),
    ],
)
def test_a_bad_model_fails_at_construction(tmp_path, entry, change, cause):
    (tmp_path / "m.pt").write_bytes(
        with_entry_changed(load_model("rml2016").archive, entry, change)
    )
    with pytest.raises(ParalimrError, match=cause):
        Recognizer(tmp_path / "m.pt", device="cpu")


def test_other_peoples_files(tmp_path):
    plain = save_torchscript(WhichIsLouder(), tmp_path / "plain.pt")
    torch.save({"weight": torch.ones(1)}, tmp_path / "checkpoint.pt")
    for path, cause in (
        (plain, "give its labels"),
        (tmp_path / "checkpoint.pt", "not TorchScript"),
    ):
        with pytest.raises(ParalimrError, match=cause):
            load_model(path)
    with pytest.raises(ParalimrError, match="3 labels"):
        Recognizer(load_model(plain, labels=["I", "Q", "?"], window=64))


WATCHED_RUN = """
import atexit, sys
events, NETWORK = [], ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda name, _: name in NETWORK and events.append(name))
from gnuradio import paralimr
from paralimr_cli.main import main
main(["--help"])
main(["classify", sys.argv[1], "--device", "cpu"])
from paralimr.telemetry import import_onnxruntime
import_onnxruntime()
atexit.register(lambda: print("torch" in sys.modules, sys.modules["openvino_telemetry"], events))
"""


def test_a_run_loads_no_torch_opens_no_socket_and_leaves_nothing_at_home(tmp_path):
    (home := tmp_path / "home").mkdir()
    two_bursts().tofile(tmp_path / "a.cf32")
    # The libraries keep quiet by themselves where they see CI, which would prove nothing.
    kept = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
    command = [sys.executable, "-c", WATCHED_RUN, tmp_path / "a.cf32"]
    output = subprocess.check_output(command, env={**kept, "HOME": str(home)}, text=True)
    assert "BPSK" in output
    assert output.splitlines()[-1] == "False None []"
    assert [
        path for path in home.rglob("*") if "gnuradio" not in str(path) and path.is_file()
    ] == []


def assert_graph_is_the_torchscript(model):
    reference = load_module(model.archive, "cpu")
    whole, halved = (TorchGraph(model.graph, "cpu", kind) for kind in ("float32", "float16"))
    windows = as_planes(replica_stream(["BPSK", "GFSK"], 16).reshape(-1, model.card.window))
    for count, gain in ((2, 1e-20), (3, 1e9), (3, 1)):
        scaled = torch.from_numpy(windows[:count] * gain)
        expected = reference(scaled)
        assert torch.allclose(whole(scaled), expected, atol=2e-3)
        assert torch.allclose(halved(scaled).softmax(1), expected.softmax(1), atol=0.02)
        assert not torch.equal(halved(scaled), whole(scaled))


@pytest.mark.parametrize("name", ["rml2016", "live"])
def test_the_gpus_graph_computes_what_torchscript_does_at_any_gain(name):
    assert_graph_is_the_torchscript(load_model(name))


@pytest.mark.parametrize("window", [128, 1024])
def test_the_same_for_the_papers_network_with_its_nearest_mean_head(tmp_path, window):
    torch.manual_seed(0)
    network = Network(recipes.paper().architecture(window), 2)
    network = with_nearest_mean_head(network, torch.randn(4, 2, window), torch.arange(4) % 2)
    classifier, card = folded_classifier(network), ModelCard(classes=("a", "b"), window=window)
    archive = torchscript_archive(classifier, card, onnx_graph(classifier, window))
    (tmp_path / "m.pt").write_bytes(archive)
    assert_graph_is_the_torchscript(load_model(tmp_path / "m.pt"))


def test_once_planned_the_graph_never_reads_a_value_back_from_its_device():
    """That would break the recording of a CUDA graph. Tensors on "meta" have no values to read."""
    model = load_model("live")
    graph = TorchGraph(model.graph, "meta", "float16")
    for _ in range(2):
        assert graph(torch.empty(5, 2, 1024, device="meta")).shape == (5, len(model.card.classes))


@pytest.fixture
def altered_model(tmp_path):
    """Its TorchScript writes a file when it is run."""
    model, trace = load_model("rml2016"), tmp_path / "ran"
    save_torchscript(LeavesATrace(str(trace), len(model.card.classes)), path := tmp_path / "m.pt")
    with zipfile.ZipFile(path, "a") as archive:
        folder = archive.namelist()[0].partition("/")[0]
        archive.writestr(f"{folder}/{CARD_ENTRY}", model.card.to_json())
        archive.writestr(f"{folder}/{GRAPH_ENTRY}", model.graph)
    return path, trace


@pytest.mark.parametrize(("device", "name"), [("auto", "torch cuda:0"), ("cpu", "openvino")])
def test_altered_torchscript_runs_only_when_asked_for(altered_model, pretend_gpu, device, name):
    path, trace = altered_model
    recognizer = Recognizer(path, device=device)
    assert recognizer.engine.name.startswith(name)
    labels = [verdict.label for verdict in recognizer.push(replica_stream(["BPSK"], 300))]
    assert labels.count("BPSK") > 270
    assert not trace.exists()
    Recognizer(path, device="cpu", engine="torchscript")
    assert trace.exists()


def test_a_gpu_that_computes_wrongly_is_not_used(pretend_gpu, monkeypatch):
    monkeypatch.setattr(cuda_engine._Lane, "finish", lambda _, logits: logits.fill(1))
    assert Recognizer("rml2016").engine.name.startswith("openvino")
    with pytest.raises(ParalimrError, match="not the CPU's"):
        Recognizer("rml2016", device="cuda")


def test_auto_leaves_the_gpu_alone_while_tuning(pretend_gpu):
    assert Recognizer("live").engine.name.startswith("openvino")
    assert Recognizer("live", tune=False).engine.name.startswith("torch cuda")


def test_a_missing_openvino_is_named_and_the_model_not_blamed(monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    monkeypatch.setattr(openvino_engine, "_in_use", {})
    with pytest.raises(ParalimrError, match=r"^OpenVINO, the CPU's engine, cannot be imported"):
        Recognizer(device="cpu")


def test_threads_are_limited_to_the_cores_that_may_be_used():
    def streams(threads):
        engine = open_engine(load_model("rml2016"), "cpu", threads=threads)
        return engine._compiled.get_property("INFERENCE_NUM_THREADS")

    assert (streams(1), streams(1000)) == (1, streams(0))
    with pytest.raises(ParalimrError, match="threads must be"):
        streams(-1)


def test_fusing_leaves_few_steps_and_only_numbers_in_a_kernels_source():
    graph = TorchGraph(load_model("live").graph, "cpu", "float16")
    steps = graph.plan_for(torch.ones(2, 2, 1024)).steps
    kinds = Counter(step.kind for step in steps)
    assert (kinds["ConvRelu"], kinds["Mul"] < 5) == (20, True)
    sources = " ".join(step.operator.source for step in steps if step.kind == "Formula")
    words = {"template", "typename", "T", "void", "formula", "in", "out", "value", "float", "e"}
    assert set(re.findall("[A-Za-z_]+", sources)) <= words | {"fmaxf", "sqrtf"}


def test_a_graph_may_not_take_weights_from_another_file():
    stored = onnx.load_from_string(load_model("rml2016").graph)
    onnx.external_data_helper.set_external_data(stored.graph.initializer[0], "README.md")
    with pytest.raises(ValueError, match="another file"):
        TorchGraph(stored.SerializeToString(), "cpu")(torch.ones(1, 2, 128))


def test_engines_share_a_compiled_graph_and_no_samples():
    model, rng = load_model("live"), np.random.default_rng(0)
    engines = [open_engine(model, "cpu") for _ in range(2)]
    assert engines[0]._compiled is engines[1]._compiled
    windows = rng.standard_normal((2, 200, 2, 1024), dtype=np.float32)
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda engine, own: engine.logits(own), engines, windows))
    assert np.array_equal(together, [engines[0].logits(own) for own in windows])
