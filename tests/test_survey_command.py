import json
import subprocess
import sys

import numpy as np
import pytest
import sigmf
import soundfile
from matplotlib.image import imread

from recordings import signals, write_sigmf
from support import bpsk, in_noise, three_signals, two_bursts


@pytest.fixture
def band(tmp_path):
    captures = [{"core:frequency": 1e8, "core:datetime": "2024-01-01T12:00:00Z"}]
    return write_sigmf(
        tmp_path / "band", three_signals().tobytes(), captures=captures, sample_rate=1e6
    )


def lines(output):
    return sorted(map(json.loads, output.splitlines()), key=lambda row: row["sample_start"])


def test_the_table_the_json_the_annotations_and_the_picture_agree(tmp_path, command, band):
    table = command("survey", band, "--annotate", band, "--plot", tmp_path / "a.png").splitlines()
    found = lines(command("survey", band, "--json"))
    assert [row["label"] for row in found] == [line.split()[7] for line in table[1:4]]
    assert table[-1].startswith("3 transmissions")
    assert {(row["recording"], row["state"]) for row in found} == {(str(band), "closed")}
    sigmf.fromfile(str(band)).validate()
    for row, box in zip(found, json.loads(band.read_text())["annotations"], strict=True):
        assert (box["core:label"], box["core:sample_start"]) == (row["label"], row["sample_start"])
        assert box["core:freq_lower_edge"] < row["frequency"] < box["core:freq_upper_edge"]
    assert (np.ptp(imread(tmp_path / "a.png")[..., :3], axis=2) > 0.3).sum() > 1000


def test_each_extract_is_a_narrow_recording_that_classify_names(tmp_path, command, refusal, band):
    out = tmp_path / "out"
    for row in lines(command("survey", band, "--json", "--extract", out))[1:]:
        path = out / f"band-{row['id']:04}.sigmf-meta"
        sigmf.fromfile(str(path)).validate()
        assert json.loads(path.read_text())["global"]["core:sample_rate"] < 5 * row["bandwidth"]
        output = command("classify", path, "--json")
        assert signals(output) == [(row["label"], pytest.approx(row["frequency"], abs=1.5e3))]
        assert lines(output)[0]["time"] == pytest.approx(row["time"], abs=1e-3)
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert "already exists" in refusal("survey", band, "--extract", out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_an_extract_of_audio_has_no_mirror_image(tmp_path, command):
    soundfile.write(tmp_path / "a.wav", 0.2 * in_noise(bpsk(4000, 40, 0.018)).real, 48_000, "FLOAT")
    command("survey", tmp_path / "a.wav", "--extract", tmp_path)
    about = json.loads((tmp_path / "a-0001.sigmf-meta").read_bytes())["global"]
    powers = np.abs(np.fft.fft(np.fromfile(tmp_path / "a-0001.sigmf-data", np.complex64))) ** 2
    in_audio = 864 + np.fft.fftfreq(len(powers), 1 / about["core:sample_rate"])
    assert powers[in_audio < -170].mean() < 1e-4 * powers.mean()


def test_several_bands(command, band):
    output = command("survey", band, "--json", "--band", "99.8M:100M", "--band", "+150k:+250k")
    assert [row["label"] for row in lines(output)] == ["BPSK", "2FSK"]


def test_a_folder_with_a_bad_file_in_it(tmp_path, command, capsys, band):
    (tmp_path / "below").mkdir()
    two_bursts().tofile(tmp_path / "below/band.cf32")
    (tmp_path / "a.wav").write_bytes(b"junk")
    (tmp_path / "notes.txt").write_text("not a recording")
    with pytest.raises(SystemExit, match="1"):
        command("survey", tmp_path, "--plot", tmp_path / "plots")
    output, complaints = capsys.readouterr()
    assert (output.count("band.sigmf-meta"), output.count("band.cf32")) == (3, 2)
    assert ["a.wav" in complaints, "1 of 3" in complaints] == [True, True]
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == [
        "band.png",
        "band~2.png",
    ]


def test_a_folder_counts_each_recording_once_whatever_their_names(tmp_path, command, capsys):
    (folder := tmp_path / "in").mkdir()
    (tmp_path / "empty").mkdir()
    for name in ("cap.cf32", "cap-20240101.cf32"):
        two_bursts().tofile(folder / name)
    command("survey", folder, "--rate", "1M", "--annotate", folder, "--extract", tmp_path / "out")
    assert len(list((tmp_path / "out").glob("*-meta"))) == 4
    with pytest.raises(SystemExit, match="1"):
        command("survey", tmp_path / "empty", folder, "--json")
    output, complaints = capsys.readouterr()
    assert (len(lines(output)), "holds no recordings" in complaints) == (4, True)


def test_a_pipe(command, band):
    arguments = [sys.executable, "-m", "paralimr_cli", "survey", "-", "--format", "cf32", "--json"]
    output = subprocess.check_output(arguments, input=three_signals().tobytes())
    assert [row["label"] for row in lines(output)] == ["CW", "BPSK", "2FSK"]


def test_the_toolkit_trains_a_detector_that_the_runtime_runs_and_resumes(tmp_path, command):
    from paralimr.detection.detector import Detector, open_detector

    options = ["--out", tmp_path, "--frames", 40, "--epochs", 2, "--device", "cpu"]
    command("detector", *options)
    made = (tmp_path / "detector.onnx").read_bytes()
    assert (
        len(Detector(open_detector(tmp_path / "detector.onnx")).detect(*[two_bursts()] * 2, 0)) == 3
    )
    command("detector", *options)
    assert (tmp_path / "detector.onnx").read_bytes() == made
