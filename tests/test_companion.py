import os
import runpy
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import soundfile
import yaml
from gnuradio import gr, paralimr
from gnuradio.grc.core import schema_checker

from companion import compile_flowgraph
from paralimr import ParalimrError, load_model
from paralimr_cli import companion, doctor
from support import ROOT, two_bursts

EXAMPLES = ROOT / "examples"
PLAYING = """
import runpy, sys, time
from PyQt5 import Qt

application = Qt.QApplication([])
graph = runpy.run_path(sys.argv[1])["playground"]()
panel = graph.display.widget()
graph.start()
for number, name in enumerate(["BPSK", "QPSK", "16QAM", "2FSK", "GMSK", "FM"]):
    graph.set_sent(number)
    graph.set_offset(10 * number - 30)
    deadline = time.monotonic() + 20
    while panel.label.text() != name and time.monotonic() < deadline:
        application.processEvents()
        time.sleep(0.02)
    print(panel.label.text(), panel.history.topLevelItem(0).text(1), panel.confidence.value() > 0)
graph.set_sent(6)
while panel.label.isEnabled() and time.monotonic() < deadline + 20:
    application.processEvents()
    time.sleep(0.02)
print(panel.label.text() != "noise", panel.details.text()[:5])
graph.stop()
graph.wait()
"""


def edited(example, folder, change):
    flowgraph = yaml.safe_load((EXAMPLES / example).read_bytes())
    change({block["name"]: block for block in flowgraph["blocks"]})
    (folder / example).write_text(yaml.dump(flowgraph), encoding="utf-8")
    return compile_flowgraph(folder / example, folder)


@pytest.mark.parametrize("path", sorted(ROOT.glob("grc/*.yml")), ids=lambda path: path.stem)
def test_a_block_definition_passes_the_schema_and_has_help(path):
    definition = yaml.safe_load(path.read_bytes())
    validator = schema_checker.Validator(schema_checker.BLOCK_SCHEME)
    assert validator.run(definition)
    assert validator.messages == []
    assert definition["asserts"]
    assert any(entry.get("category") == "Advanced" for entry in definition["parameters"])
    for entry in definition["parameters"]:
        assert entry["label"].split(" (")[0].split()[-1] in definition["documentation"]


@pytest.mark.parametrize("radio", ["rtlsdr", "hackrf", "pluto"])
def test_the_soapy_receiver_compiles(tmp_path, radio):
    pytest.importorskip("gnuradio.soapy")

    def choose(blocks):
        for name in ("rtlsdr", "hackrf", "pluto"):
            blocks[name]["states"]["state"] = "enabled" if name == radio else "disabled"

    assert f"driver={radio}" in edited("soapy_receiver.grc", tmp_path, choose).read_text()


def test_the_uhd_receiver_compiles(tmp_path):
    pytest.importorskip("gnuradio.uhd")
    assert (
        "uhd.usrp_source" in compile_flowgraph(EXAMPLES / "uhd_receiver.grc", tmp_path).read_text()
    )


def test_the_playground_shows_what_is_chosen(tmp_path):
    program = compile_flowgraph(EXAMPLES / "playground.grc", tmp_path)
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", PLAYING, program], env=environment)
    names = ["BPSK", "QPSK", "16QAM", "2FSK", "GMSK", "FM"]
    assert output.decode().splitlines()[-7:] == [*(f"{n} {n} True" for n in names), "True quiet"]


def test_only_fm_reaches_its_demodulator(tmp_path):
    program = compile_flowgraph(EXAMPLES / "fm_to_demodulator.grc", tmp_path)
    subprocess.run([sys.executable, program], cwd=tmp_path, check=True)
    audio, rate = soundfile.read(tmp_path / "fm.wav")
    assert len(audio) / rate == pytest.approx(2, abs=0.15)
    pieces = audio[: len(audio) // 480 * 480].reshape(-1, 480)
    powers = np.abs(np.fft.rfft(pieces)[:, 1:]) ** 2
    assert np.mean(powers[:, 9] > 0.95 * powers.sum(axis=1)) > 0.9  # the 1 kHz tone


@pytest.mark.parametrize("name", ['it\'s a "café" model.pt', "back\\new ${x} %s.pt"])
def test_an_awkward_path_survives_code_generation(tmp_path, name):
    (model := tmp_path / name).write_bytes(load_model("live").archive)
    two_bursts().tofile(recording := tmp_path / "a.cf32")
    program = edited(
        "classify_recording.grc",
        tmp_path,
        lambda blocks: blocks["classifier"]["parameters"].update(model=str(model)),
    )
    graph = runpy.run_path(program)["classify_recording"](recording=str(recording))
    assert graph.classifier.model_path() == model


def test_companion_starts_in_this_python_with_the_blocks(tmp_path, monkeypatch, command, refusal):
    started = []
    monkeypatch.setattr(os, "execve", lambda *arguments: started.append(arguments))
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "needs a screen" in refusal("companion")
    monkeypatch.setenv("DISPLAY", ":99")
    command("companion", "playground")
    Path("playground.grc").write_text("the user's changes")
    command("companion", "playground")
    python, (_, program, flowgraph), environment = started[-1]
    assert (python, Path(program).name) == (sys.executable, "gnuradio-companion")
    assert Path(flowgraph).read_text() == "the user's changes"
    blocks = Path(environment["GRC_BLOCKS_PATH"].split(os.pathsep)[0])
    assert (blocks / "paralimr_gate.block.yml").is_file()
    assert "one of classify_recording, " in refusal("companion", "absent")


def test_the_doctor_passes_this_installation(command):
    assert [line[:2] for line in command("doctor").splitlines()] == ["ok"] * len(doctor.CHECKS)


def test_the_doctor_gives_the_fix_for_a_library_that_crashes(
    tmp_path, monkeypatch, command, capsys
):
    (tmp_path / "numpy.py").write_text("import os; os.abort()")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(doctor, "CHECKS", [doctor.CHECKS[1]._replace(needs=""), doctor.CHECKS[5]])
    with pytest.raises(SystemExit, match="1"):
        command("doctor")
    fault, fix, skipped = capsys.readouterr().out.splitlines()
    assert ("FAULT  NumPy: it crashed" in fault, '"numpy<2"' in fix) == (True, True)
    assert "blocks: not checked without NumPy" in skipped


def test_the_doctor_blames_numpy_when_gnu_radio_is_there_but_does_not_load(
    tmp_path, monkeypatch, command, capsys
):
    (tmp_path / "numpy.py").write_text('__version__ = "2.9"')
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(doctor, "CHECKS", doctor.CHECKS[:2])
    with pytest.raises(SystemExit, match="1"):
        command("doctor")
    found, fault, fix = capsys.readouterr().out.splitlines()
    assert found.startswith("ok")
    assert ("with NumPy 2.9" in fault, "numpy<2" in fix) == (True, True)


def test_the_doctor_and_the_blocks_refuse_a_gnu_radio_that_hides_the_end_of_a_stream(monkeypatch):
    change = "from gnuradio import gr; del gr.block_detail.done\n"
    is_sound, finding = doctor._outcome(
        doctor.CHECKS[5]._replace(code=change + doctor.CHECKS[5].code)
    )
    assert (is_sound, "3.10.12" in finding) == (False, True)
    monkeypatch.delattr(gr.block_detail, "done")
    for make in (paralimr.classifier, lambda: paralimr.gate("FM")):
        with pytest.raises(ParalimrError, match="use a release"):
            make()


def test_on_windows_companion_is_a_module_in_a_child_process(tmp_path, monkeypatch, command):
    started = []
    monkeypatch.setattr(subprocess, "call", lambda line, env: started.append(line) or 3)
    monkeypatch.setattr(companion, "sys", mock.Mock(platform="win32", exit=sys.exit))
    (flowgraph := tmp_path / "with a space.grc").touch()
    with pytest.raises(SystemExit, match="3"):
        command("companion", flowgraph)
    assert started[0][1:] == ["-m", "gnuradio.grc", str(flowgraph)]


def test_every_radio_of_the_soapy_example_takes_its_rate_and_its_whole_slider():
    blocks = yaml.safe_load((EXAMPLES / "soapy_receiver.grc").read_bytes())["blocks"]
    settings = {block["name"]: block["parameters"] for block in blocks}
    rate = float(settings["samp_rate"]["value"])
    assert rate % 1e6 == 0  # HackRF
    assert 0.9e6 < rate <= 2.4e6  # RTL-SDR
    assert float(settings["megahertz"]["start"]) >= 70  # Pluto
    assert float(settings["megahertz"]["stop"]) <= 1764  # RTL-SDR
