import json
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import sigmf
import soundfile
from matplotlib.image import imread

from recordings import EXPECTED, PARTS, SAMPLES, encoded, samples_in, signals, write_sigmf
from support import bpsk, in_noise


@pytest.mark.parametrize(
    "datatype",
    ["ci8", "cu8"]
    + [
        f"c{kind}_{end}"
        for kind in ("f32", "f64", "i16", "u16", "i32", "u32")
        for end in ("le", "be")
    ],
)
def test_every_sigmf_datatype(tmp_path, datatype):
    path = write_sigmf(tmp_path / "a", encoded(datatype), datatype)
    assert np.abs(samples_in(path).view(np.float32) - PARTS.clip(-1, 0.99)).mean() < 0.005


@pytest.mark.parametrize(
    ("name", "datatype", "options"),
    [
        ("a.cfile", "cf32_le", ["--rate", "100k"]),
        ("a.CS16", "ci16_le", ["--rate", "1e5"]),
        ("a.complex16s", "ci8", ["--rate", "0.1 MS/s"]),
        ("A.C16", "ci16_le", ["--rate", "1e5"]),
        ("A.C8", "ci8", ["--rate", "1e5"]),
        ("a.cf64", "cf64_le", ["--rate", "1e5"]),
        ("a.ci32", "ci32_le", ["--rate", "1e5"]),
        ("a.bin", "cu8", ["--rate", "100000", "--format", "cu8"]),
        ("g001_0M_100k.cu8", "cu8", []),
        ("gqrx_20240101_120000_0_100000_fc.raw", "cf32_le", []),
        ("HackRF-20240101_120000-0_0MHz-100KSps-1MHz.complex32s", "ci16_le", []),
    ],
)
def test_raw_files_even_when_cut_in_mid_sample(tmp_path, command, name, datatype, options):
    (tmp_path / name).write_bytes(encoded(datatype) + b"\0")
    assert signals(command("classify", tmp_path / name, "--json", *options)) == EXPECTED


def test_standard_input_is_annotated_into_a_whole_recording(tmp_path):
    arguments = [
        "classify",
        "-",
        "--format",
        "cu8",
        "--rate",
        "100k",
        "--json",
        "--annotate",
        tmp_path / "a",
    ]
    output = subprocess.check_output(
        [sys.executable, "-m", "paralimr_cli", *arguments], input=encoded("cu8")
    )
    assert signals(output) == EXPECTED
    assert (tmp_path / "a.sigmf-data").read_bytes() == encoded("cu8")
    sigmf.fromfile(str(tmp_path / "a.sigmf-meta")).validate()


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
def test_stereo_wav(tmp_path, command, subtype):
    soundfile.write(tmp_path / "a.wav", PARTS.reshape(-1, 2).clip(-1, 1), 100_000, subtype)
    assert signals(command("classify", tmp_path / "a.wav", "--json")) == EXPECTED


@pytest.mark.parametrize("channels", [[1], [1, 1], [0, 1], [0.9, 0.4], [1, -1]])
def test_receiver_audio_however_it_was_saved(tmp_path, command, channels):
    audio = in_noise(9000, bpsk(1200, 40, 2000 / 48_000), 9000).real / 3
    soundfile.write(tmp_path / "a.wav", audio[:, None] * channels, 48_000)
    assert signals(command("classify", tmp_path / "a.wav", "--json")) == [("BPSK", 2e3)]


def test_captures_carry_frequency_and_time_in_a_pair_and_an_archive(tmp_path, command):
    captures = [
        {"core:frequency": 1e6, "core:datetime": "1970-01-02T00:00:00.123456789Z"},
        {"core:sample_start": 50_000, "core:frequency": 2e6},
    ]
    write_sigmf(tmp_path / "a", PARTS.tobytes(), captures=captures)
    with tarfile.open(tmp_path / "b.sigmf", "w") as archive:
        for name in ("a.sigmf-data", "a.sigmf-meta"):
            archive.add(tmp_path / name, f"a/{name}")
    outputs = {
        command("classify", tmp_path / n, "--json") for n in ("a", "a.sigmf-data", "b.sigmf")
    }
    (output,) = outputs
    assert signals(output) == [("BPSK", 1.02e6), ("2FSK", 1.99e6)]
    verdicts = {v["sample_start"]: v for v in map(json.loads, output.splitlines())}
    assert verdicts[50_000]["time"] == pytest.approx(86_400.623456789, abs=1e-6)


def test_headers_in_a_non_conforming_dataset_are_skipped(tmp_path):
    content = b"head" + PARTS[:20].tobytes() + b"mid" + PARTS[20:].tobytes() + b"trailing!"
    captures = [{"core:header_bytes": 4}, {"core:sample_start": 10, "core:header_bytes": 3}]
    path = write_sigmf(tmp_path / "a", b"", captures=captures, dataset="a.dat", trailing_bytes=9)
    (tmp_path / "a.dat").write_bytes(content)
    assert np.array_equal(samples_in(path), SAMPLES)


def test_the_band_may_be_offsets_or_radio_frequencies(tmp_path, command):
    path = write_sigmf(tmp_path / "a", PARTS.tobytes(), captures=[{"core:frequency": 1e6}])
    for band in ("-30k:0", "970k:1M"):
        assert signals(command("classify", path, "--json", "--band", band)) == [("2FSK", 990e3)]


def test_annotating_keeps_what_was_there_and_replaces_only_our_own(tmp_path, command):
    theirs = {"core:sample_start": 40_000, "core:label": "mine", "core:comment": "café"}
    path = write_sigmf(tmp_path / "a", PARTS.tobytes(), annotations=[theirs], author="Ann")
    for _ in range(2):
        command("classify", path, "--annotate", path)
    sigmf.fromfile(str(path)).validate()
    metadata = json.loads(path.read_text())
    assert metadata["global"]["core:author"] == "Ann"
    first, kept, last = metadata["annotations"]
    assert (first["core:label"], kept, last["core:label"]) == ("BPSK", theirs, "2FSK")
    assert first["core:freq_lower_edge"] < 20e3 < first["core:freq_upper_edge"]
    first["core:label"] = "corrected"
    path.write_text(json.dumps(metadata))
    command("classify", path, "--annotate", path)
    assert first in json.loads(path.read_text())["annotations"]


def test_table_plot_and_annotations_of_a_raw_file(tmp_path, command):
    SAMPLES.tofile(source := tmp_path / "costs $5 or $\\6.cf32")
    table = command(
        "classify",
        source,
        "--rate",
        "100k",
        "--plot",
        tmp_path / "a.png",
        "--annotate",
        tmp_path / "a",
    )
    assert [line.split()[2] for line in table.splitlines()[1:6]] == [
        "noise",
        "BPSK",
        "noise",
        "2FSK",
        "noise",
    ]
    picture = imread(tmp_path / "a.png")
    assert (np.ptp(picture[..., :3], axis=2) > 0.3).sum() > 1000  # the boxes, on a grey picture
    assert np.array_equal(sigmf.fromfile(str(tmp_path / "a.sigmf-meta")).read_samples(), SAMPLES)


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.iq", b"12345678", [], "give --format"),
        ("a.cf32", b"", [], "holds no samples"),
        ("a.wav", b"RIFFjunk", [], "not a readable WAV"),
        ("a.sigmf-meta", b"{", [], "not readable SigMF"),
        ("a.sigmf-meta", b'{"global": {}}', [], "a.sigmf-data not found"),
        ("a.sigmf", b"junk" * 300, [], "not readable SigMF"),
        ("a.cf32", b"12345678", ["--rate", "2,4M"], "not a positive number"),
        ("a.cf32", b"12345678", ["--band", "1k:2k"], "needs the sample rate"),
        ("a.cf32", b"12345678", ["--band", "0:0.1", "--band", "0.2:0.3"], "one band"),
        ("a.cf32", b"12345678", ["--rate", "1M", "--band", "145M:146M"], "--frequency"),
        (
            "a.cf32",
            b"12345678",
            ["--rate", "1M", "--frequency", "9M", "--band", "7M:8M"],
            "8.5 MHz",
        ),
        ("a.cf32", b"12345678", ["--annotate", "/proc/a"], "cannot write"),
        ("a.cf32", b"12345678", ["--plot", "/proc/a.png"], "cannot write"),
        ("a.cf32", b"12345678", ["--plot", "a.cf32"], "already exists"),
        ("a.cf32", b"12345678", ["--annotate", "absent/a"], "does not exist"),
    ],
)
def test_bad_input(tmp_path, monkeypatch, refusal, name, content, options, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(content)
    assert cause in refusal("classify", name, *options)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, content)]
