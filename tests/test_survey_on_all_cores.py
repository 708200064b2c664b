import json

import numpy as np
import pytest

from paralimr import Transmission
from paralimr.recordings import open_recording, parts
from paralimr_cli import survey, survey_workers
from recordings import write_sigmf
from support import bpsk, fsk, in_noise, three_signals, tone

SEAM, SHARED = 1 << 21, 1 << 20
PARTS = [range(SEAM + SHARED), range(SEAM, 3 * SEAM)]


@pytest.fixture
def small_parts(monkeypatch):
    """Whatever the machine, two workers are used, and a few seconds are worth parting."""
    monkeypatch.setattr(survey, "checked_threads", lambda threads: threads or 2)
    monkeypatch.setattr(survey_workers, "MIN_PART_SAMPLES", 0)
    for name, value in (
        ("MIN_PART_SAMPLES", 1),
        ("MIN_PART_OVERLAPS", 1),
        ("OVERLAP_SAMPLES", SHARED),
    ):
        monkeypatch.setattr(parts, name, value)


def rows_of(output):
    found = sorted(map(json.loads, output.splitlines()), key=lambda row: row["frequency"])
    return {key: [row[key] for row in found] for key in ("id", "label", "time", "duration")}


def test_a_long_recording_in_parts_gives_the_rows_of_one_pass(tmp_path, command, small_parts):
    samples = 0.1 * tone(2 * SEAM + 9000, 0.35)
    for start, sent in (
        (SEAM - 80_000, bpsk(4000, 40, 0.2)),
        (SEAM + 200_000, fsk(2000, 100, 2, -0.1)),
        (SEAM + SHARED - 3000, fsk(2000, 100, 2, -0.3)),
        (500_000, bpsk(30_000, 100, 0.1)),
    ):
        samples[start:][: len(sent)] += sent
    captures = [{"core:frequency": 1e8, "core:datetime": "2024-01-01T12:00:00Z"}]
    band = write_sigmf(
        tmp_path / "a", in_noise(samples).tobytes(), captures=captures, sample_rate=1e6
    )
    assert len(parts.parts_of(open_recording(band), 2)) == 2
    whole = rows_of(command("survey", band, "--json", "--threads", 1))
    parted = rows_of(command("survey", band, "--json", "--annotate", band))
    assert parted["label"] == whole["label"] == ["2FSK", "2FSK", "BPSK", "BPSK", "CW"]
    assert sorted(parted["id"]) == [1, 2, 3, 4, 5]
    for key in ("time", "duration"):
        assert parted[key] == pytest.approx(whole[key], abs=0.002, rel=0)
    assert len(json.loads(band.read_bytes())["annotations"]) == 5


def test_many_recordings_come_in_order_and_a_bad_one_loses_nothing(tmp_path, capfd, small_parts):
    from paralimr_cli.main import main

    for name in "ac":
        three_signals().tofile(tmp_path / f"{name}.cf32")
    (tmp_path / "b.wav").write_bytes(b"RIFF")
    with pytest.raises(SystemExit):
        main(["survey", str(tmp_path), "--json", "--plot", str(tmp_path / "plots")])
    output, errors = capfd.readouterr()
    assert [json.loads(line)["recording"][-6] for line in output.splitlines()] == [*"aaaccc"]
    assert ("b.wav" in errors, "1 of 3" in errors, errors.count("\n")) == (True, True, 2)
    assert sorted(path.name for path in (tmp_path / "plots").iterdir()) == ["a.png", "c.png"]


def row(label, start, stop, patience=1000):
    return Transmission(
        0, "closed", label, 1, start, stop - start, band=(0.1, 0.2), patience=patience
    )


@pytest.mark.parametrize(
    ("label", "patience", "count"),
    [("SSB", 3 * SHARED, 1), ("SSB", 1000, 2), ("FM", 3 * SHARED, 2)],
)
def test_a_pause_across_the_seam_is_bridged_as_in_one_pass(label, patience, count):
    found = [[row("SSB", 0, SEAM - 10, patience)], [row(label, SEAM + SHARED + 10, 2 * SEAM)]]
    rows = list(parts.stitched(PARTS, found, 0))
    assert len(rows) == count
    assert rows[-1].sample_start + rows[-1].sample_count == 2 * SEAM


def test_a_scrap_at_the_end_of_a_part_gives_way_to_the_whole():
    start = SEAM + SHARED - 50
    found = [[row("unknown", start, start + 50)], [row("QPSK", start, start + 9000)]]
    assert [each.label for each in parts.stitched(PARTS, found, 0)] == ["QPSK"]


def test_any_part_of_a_file_is_read_as_it_lies_in_the_whole(tmp_path):
    (samples := np.arange(5000).astype(np.complex64)).tofile(tmp_path / "a.cf32")
    for path in (tmp_path / "a.cf32", write_sigmf(tmp_path / "b", samples.tobytes())):
        part = open_recording(path).part(range(1234, 4321))
        assert b"".join(part.read()) == samples[1234:4321].tobytes()
