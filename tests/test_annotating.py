"""Search bands, and the annotations that `classify` writes and `learn` reads."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import sigmf

from paralimr_training.teaching.clips import gather
from paralimr_training.teaching.sources import open_sources
from recordings import PARTS, SAMPLES, samples_in, signals, write_sigmf
from support import bpsk, fsk, in_noise


@pytest.fixture
def long_wave(tmp_path):
    """Centred on 40 kHz at 100 kS/s, with BPSK at 15 kHz and a stronger 2FSK at 55 kHz."""
    samples = in_noise(bpsk(4000, 25, -0.25) + 2 * fsk(2000, 50, 2, 0.15))
    return write_sigmf(tmp_path / "a", samples.tobytes(), captures=[{"core:frequency": 40e3}])


def boxes(path):
    sigmf.fromfile(str(path)).validate()
    return json.loads(path.read_text())["annotations"]


def middle(box):
    return round((box["core:freq_lower_edge"] + box["core:freq_upper_edge"]) / 2, -3)


@pytest.mark.parametrize(
    ("band", "found"),
    [
        ("10k:20k", ("BPSK", 15e3)),
        ("+10k:+20k", ("2FSK", 55e3)),
        ("-30k:-20k", ("BPSK", 15e3)),
        ("50k:120k", ("2FSK", 55e3)),
    ],
)
def test_a_band_is_radio_frequencies_where_it_fits_and_has_no_sign(command, long_wave, band, found):
    assert signals(command("classify", long_wave, "--json", "--band", band)) == [found]


def test_a_radio_band_stays_put_when_the_receiver_retunes(tmp_path, command):
    captures = [{"core:frequency": 5e6}, {"core:sample_start": 46_000, "core:frequency": 1e6}]
    path = write_sigmf(tmp_path / "a", PARTS.tobytes(), captures=captures)
    output = command("classify", path, "--json", "--band", "970k:1030k")
    assert signals(output) == [("2FSK", 990e3)]
    assert json.loads(output.splitlines()[0])["sample_start"] == 46_000


def test_teaching_finds_the_signal_in_our_own_annotation(command, long_wave):
    command("classify", long_wave, "--band", "10k:20k", "--annotate", long_wave)
    clips = gather(open_sources([str(long_wave)]))["BPSK"].parts[0]
    assert {round(clip.band.centre, 2) for clip in clips} == {-0.25}


def test_boxes_of_another_band_and_boxes_that_were_moved_stay(command, long_wave):
    for options in (["--band", "10k:20k"], [], [], ["--band", "10k:20k"]):
        command("classify", long_wave, *options, "--annotate", long_wave)
    assert sorted(map(middle, boxes(long_wave))) == [15e3, 55e3]
    metadata = json.loads(long_wave.read_text())
    for box in metadata["annotations"]:
        box["core:freq_upper_edge"] += 500
    long_wave.write_text(json.dumps(metadata))
    command("classify", long_wave, "--annotate", long_wave)
    assert all(box in boxes(long_wave) for box in metadata["annotations"])


def test_another_model_replaces_the_untouched_boxes_of_the_same_band(command, long_wave):
    command("classify", long_wave, "--model", "rml2016", "--annotate", long_wave)
    command("classify", long_wave, "--annotate", long_wave)
    assert [box["core:label"] for box in boxes(long_wave)] == ["2FSK"]


def test_a_stated_rate_and_centre_are_written_with_the_boxes(tmp_path, command, refusal, long_wave):
    command("classify", long_wave, "--band", "10k:20k", "--annotate", long_wave)
    before, options = long_wave.read_bytes(), ["--rate", "200k", "--frequency", "1M"]
    assert "new name" in refusal("classify", long_wave, *options, "--annotate", long_wave)
    command("classify", long_wave, *options, "--annotate", out := tmp_path / "b.sigmf-meta")
    metadata = json.loads(out.read_text())
    assert metadata["global"]["core:sample_rate"] == 200e3
    assert metadata["captures"][0]["core:frequency"] == 1e6
    assert sorted(map(middle, boxes(out))) == [950e3, 1030e3]
    assert long_wave.read_bytes() == before


@pytest.mark.parametrize("missing", [["symlink_to"], ["symlink_to", "link"]])
def test_annotating_where_there_are_no_links(tmp_path, command, monkeypatch, missing):
    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    for name in missing:
        monkeypatch.setattr(Path if name == "symlink_to" else os, name, refuse)
    SAMPLES.tofile(tmp_path / "a.cf32")
    command("classify", tmp_path / "a.cf32", "--annotate", tmp_path / "b")
    assert np.array_equal(samples_in(tmp_path / "b"), SAMPLES)
    assert not (tmp_path / "b.sigmf-data").is_symlink()
