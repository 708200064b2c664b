import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from foreign_models import WhichIsLouder
from paralimr import ParalimrError, Recognizer, load_model
from paralimr.engines import open_engine
from paralimr.engines.cuda_engine import halve_trunks
from paralimr.engines.torchscript_engine import load_module
from paralimr.windows import as_planes
from support import ROOT, replica_stream, save_torchscript, two_bursts, with_entry_changed

WINDOWS = as_planes(replica_stream(["BPSK", "GFSK", "PAM4"], 50).reshape(-1, 128))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_plain_torch_opens_a_model_and_the_engines_agree_at_any_gain():
    model = load_model("rml2016")
    expected = torch.jit.load(model.path)(torch.from_numpy(WINDOWS.copy())).argmax(dim=1).numpy()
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


@pytest.mark.parametrize("name", ["rml2016", "live"])
def test_the_gpu_engines_half_precision_agrees_at_any_gain(name):
    model = load_model(name)
    whole, halved = load_module(model.archive, "cpu"), load_module(model.archive, "cpu")
    halve_trunks(halved)
    assert torch.float16 in {weight.dtype for weight in halved.parameters()}
    windows = as_planes(replica_stream(["BPSK", "GFSK"], 16).reshape(-1, model.card.window))
    for gain in (1e-20, 1e9):
        scaled = torch.from_numpy(windows * gain)
        assert torch.allclose(halved(scaled).softmax(1), whole(scaled).softmax(1), atol=0.02)
