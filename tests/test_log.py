import csv
import json
import os
import resource
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, paralimr
from hypothesis import given
from hypothesis import strategies as st

import large_log
from flowgraphs import wait_until
from paralimr import ParalimrError, Transmission
from paralimr.coverage import Coverage
from paralimr.log import writer
from paralimr.log.emitters import emitters_of
from paralimr.log.logbook import Logbook
from paralimr.log.reading import Choice, Heard, Sort, read_log
from paralimr.stream import Settings
from paralimr.transmission import Burst
from support import noise, three_signals

DATE = 1.8e9
AWKWARD = '=1+<b>"it\'s"</b>,$(x)'


def heard(number, label="2FSK", offset=0.0, start=None, state="closed", **figures):
    usual = {"bandwidth": 8e3, "duration": 0.5, "family": "FSK" if "SK" in label else None}
    return Transmission(
        *(number, state, label, 0.99, 0, 1),
        frequency_offset=offset,
        frequency=440e6 + offset,
        time=DATE + (10 * number if start is None else start),
    )._replace(**usual | figures)


def written(path, transmissions, stretches=(), **settings):
    logbook = Logbook(path, pytest.fail, **settings)
    for state, start, length in stretches:
        logbook.cover(Coverage(state, 0, 0, DATE + start, length, 1e6, 440e6))
    for found in transmissions:
        logbook.add(found)
        logbook.keep(Burst(found, noise(500), 0, 0, 0, Settings(1e4, found.frequency, found.time)))
    logbook.close()
    return path


def query(path, question):
    with closing(sqlite3.connect(path)) as log:
        return log.execute(question).fetchall()


def count_in(path):
    try:
        return query(path, "SELECT count(*) FROM transmissions")[0][0]
    except sqlite3.OperationalError:
        return None


def test_the_blocks_log_real_dates_and_coverage_and_runs_add_up(tmp_path):
    graph, path = gr.top_block(), tmp_path / "log.sqlite"
    source, logger = blocks.vector_source_c(three_signals()), paralimr.logger(path, "BPSK, 2fsk")
    survey = paralimr.survey(sample_rate=1e6, frequency=1e8, device="cpu")
    graph.connect(source, survey)
    for port in ("transmissions", "bursts", "coverage"):
        graph.msg_connect(survey, port, logger, port)
    for _ in range(2):
        source.rewind()
        graph.run()
    rows = query(path, "SELECT label, state, round(frequency / 1e4) * 1e4, time FROM transmissions")
    places = [("2FSK", "closed", 99.9e6), ("BPSK", "closed", 100.2e6), ("CW", "closed", 100.35e6)]
    assert sorted(row[:3] for row in rows) == sorted(2 * places)
    assert all(abs(row[3] - time.time()) < 60 for row in rows)
    assert query(path, "SELECT state, round(stop - start, 3) FROM coverage") == 2 * [
        ("listening", 0.4)
    ]
    folders = sorted((tmp_path / "log-recordings").iterdir())
    assert [(each.name[:4], len(list(each.iterdir()))) for each in folders] == [
        ("2FSK", 4),
        ("BPSK", 4),
    ]


def test_the_logger_ignores_other_messages_and_loses_none_of_a_flood(tmp_path):
    logger = paralimr.logger(path := tmp_path / "log.sqlite")
    logger.start()
    wrong = heard(1).as_dict() | {"time": float("nan")}
    for message in (pmt.PMT_NIL, pmt.intern("x"), pmt.to_pmt({"id": "x"}), pmt.to_pmt(wrong)):
        for handle in (logger.handle_transmission, logger.handle_burst, logger.handle_coverage):
            handle(message)
    logger.stop()
    assert count_in(path) == 0
    large_log.through_the_block(path, 10_000)
    assert count_in(path) == 10_000


def test_the_command_logs_a_file_once_however_often_it_is_run(tmp_path, command, refusal):
    three_signals().tofile(recording := tmp_path / "a.cf32")
    os.utime(recording, (DATE, DATE))
    log = ["--log", tmp_path / "log.sqlite"]
    assert "give --rate" in refusal("survey", recording, *log)
    assert "no 'unknwon'" in refusal("survey", recording, *log, "--keep", "unknwon")
    for options in ([], [], ["--band", "+100k:+250k"]):
        command("survey", tmp_path, "--rate", "1M", "--keep", "all", *log, *options)
    assert "give --log" in refusal("survey", recording, "--keep", "all")
    command("survey", recording, "--rate", "1M", "--annotate", tmp_path / "linked.sigmf-meta")
    command("survey", tmp_path / "linked.sigmf-meta", *log)
    report = json.loads(command("report", log[1], "--json"))
    assert [e["label"] for e in report["emitters"]] == ["2FSK", "BPSK", "CW"]
    assert report["transmissions"] == 3
    assert report["emitters"][2]["last_heard"] == "2027-01-15T08:00:00.000Z"


def test_a_corrected_survey_replaces_the_first_and_a_namesake_does_not(tmp_path, command):
    for name, samples in (("one", three_signals()), ("two", three_signals().conj())):
        (tmp_path / name).mkdir()
        samples.tofile(tmp_path / name / "a.cf32")
        os.utime(tmp_path / name / "a.cf32", (DATE, DATE))
    log = tmp_path / "log.sqlite"
    for options in (["2M"], ["1M"], ["1M", "--frequency", "100M"]):
        command("survey", tmp_path / "one", tmp_path / "two", "--log", log, "--rate", *options)
    rows = query(log, "SELECT round(frequency / 1e4) FROM transmissions ORDER BY 1")
    assert [each / 100 for (each,) in rows] == [99.65, 99.8, 99.9, 100.1, 100.2, 100.35]


def test_what_is_not_a_log_is_refused_and_left_alone(tmp_path, refusal):
    three_signals().tofile(recording := tmp_path / "a.cf32")
    query(tmp_path / "theirs.db", "CREATE TABLE mine (x)")
    query(written(tmp_path / "newer.db", []), "PRAGMA user_version = 2")
    for name, cause in (
        ("a.cf32", "not a"),
        ("theirs.db", "another program"),
        ("newer.db", "newer"),
    ):
        before = (path := tmp_path / name).read_bytes()
        assert cause in refusal("survey", recording, "--rate", "1M", "--log", path)
        assert cause in refusal("report", path)
        assert path.read_bytes() == before
    assert "not found" in refusal("report", tmp_path / "absent")


def test_a_lock_holds_nothing_up_and_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "LOCK_SECONDS", 0.05)
    path, warnings = written(tmp_path / "log.sqlite", [heard(1)]), []
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        logbook = Logbook(path, warnings.append)
        logbook.add(heard(2))
        wait_until(lambda: warnings)
        with pytest.raises(ParalimrError, match=r"1 transmissions could not .* locked"):
            logbook.close()
    logbook.reopen()
    wait_until(lambda: count_in(path) == 2)  # and it is read while it is written
    logbook.close()


def test_a_full_disk_loses_nothing_once_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "LOCK_SECONDS", 0.05)
    path, warnings = written(tmp_path / "log.sqlite", [heard(1)]), []
    logbook, limits = Logbook(path, warnings.append), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        for number in range(3000):
            logbook.add(heard(number))
        wait_until(lambda: warnings)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    logbook.close()
    assert (count_in(path), query(path, "PRAGMA integrity_check")) == (3001, [("ok",)])


def test_a_kill_leaves_what_was_on_the_air_and_the_next_run_shows_the_gap(tmp_path, command):
    program = """
import pathlib, sys, time
from paralimr import Transmission
from paralimr.coverage import Coverage
from paralimr.log.logbook import Logbook
logbook = Logbook(pathlib.Path(sys.argv[1]), print)
logbook.add(Transmission(1, "open", "FM", 1, 0, 1, 0, 1e8, 1e4, time=1.8e9, duration=1))
for second in range(61):
    state = "overloaded" if second == 9 else "listening"
    logbook.cover(Coverage(state, 0, 0, 1.8e9 + second, 1, 1))
time.sleep(99)
"""
    path = written(tmp_path / "log.sqlite", [], [("listening", 100, 10)])
    with subprocess.Popen([sys.executable, "-c", program, path]) as child:
        wait_until(lambda: query(path, "SELECT 1 FROM transmissions WHERE duration > 55"))
        child.send_signal(signal.SIGKILL)
    report = json.loads(command("report", path, "--json"))
    assert report["emitters"][0]["seconds_on_air"] > 55
    outages = [(o["state"], o["start"][14:19], o["stop"][14:19]) for o in report["outages"]]
    assert outages == [("overloaded", "00:09", "00:10"), ("off", "01:01", "01:40")]
    within = ["--since", "2027-01-15 08:01:10", "--until", "2027-01-15 08:01:20"]
    assert "; off for 10 s" in command("report", path, *within)


def test_a_transmission_that_overtakes_the_first_stretch_leaves_no_span_of_its_own(tmp_path):
    logbook = Logbook(path := tmp_path / "log.sqlite", pytest.fail)
    logbook.add(heard(1))
    logbook.cover(Coverage("listening", 0, 0, DATE, 20, 1e6))
    logbook.close()
    assert query(path, "SELECT stop - start FROM coverage") == [(20,)]


def test_a_live_stream_that_stalls_is_dated_anew(tmp_path, monkeypatch):
    logbook = Logbook(path := tmp_path / "log.sqlite", pytest.fail)
    for second, now in enumerate((1, 2, 503)):
        monkeypatch.setattr(time, "time", lambda now=now: DATE + now)
        logbook.cover(Coverage("listening", 0, 0, second, 1, 1e6))
        logbook.add(heard(1, state="open" if second < 2 else "closed", time=0.5))
    logbook.close()
    assert query(path, "SELECT time FROM transmissions") == [(DATE + 0.5,)]
    assert query(path, f"SELECT start - {DATE}, stop - {DATE} FROM coverage") == [
        (0, 2),
        (502, 503),
    ]


def test_the_budget_keeps_some_of_each_and_deletes_only_its_own_unchanged_files(tmp_path):
    path, root = tmp_path / "log.sqlite", tmp_path / "log-recordings"
    written(path, [heard(n, "unknown") for n in range(80)], max_megabytes=0.25)
    (busy,) = root.iterdir()
    (busy / "notes.sigmf-data").write_text("mine")
    edited = max(busy.glob("*-meta"), key=lambda each: int(each.stem.split("-")[1]))
    edited.write_text(edited.read_text().replace("unknown", "my label"))
    others = [heard(n, "unknown", 5e4 * (1 + n % 4)) for n in range(80)]
    written(path, [*others, heard(99, "2FSK"), heard(100, "unknown", -5e4)], max_megabytes=0.25)
    counts = sorted(len(list(folder.glob("*-meta"))) for folder in root.iterdir())
    assert (len(counts), counts[0]) == (6, 1)
    assert counts[1] >= 8
    assert counts[-1] <= counts[1] + 3
    assert ((busy / "notes.sigmf-data").read_text(), edited.exists()) == ("mine", True)
    assert sum(each.stat().st_size for each in root.glob("*/*")) < 0.25e6 + 5000


def test_a_lower_budget_clears_nothing_out_and_removed_files_free_theirs(tmp_path):
    path, root = tmp_path / "log.sqlite", tmp_path / "log-recordings"
    busy = [heard(n, "unknown") for n in range(60)]
    written(path, busy, max_megabytes=5)
    written(path, [heard(1, "unknown", 1e5)], max_megabytes=0.2)
    assert len(list(root.glob("*/*-meta"))) in (59, 60)
    shutil.rmtree(root)
    written(path, busy, max_megabytes=0.25)
    assert len(list(root.glob("*/*-meta"))) > 50


def test_a_rare_emitter_on_a_busy_channel_is_listed(tmp_path):
    busy = [heard(n, symbol_rate=1200) for n in range(100)]
    rare = [{"label": "unknown"}, {"label": "FM", "family": "analogue"}, {"symbol_rate": 512}]
    path = written(tmp_path / "l", busy + [heard(100 + n, **rare[n % 3]) for n in range(15)])
    assert sorted(e.count for e in emitters_of(read_log(path, Choice()))) == [5, 5, 5, 100]


def test_emitters_are_parted_by_place_label_and_rate_and_keep_their_strays(tmp_path):
    kinds = [
        {"symbol_rate": 1200, "protocol": "POCSAG"},
        {"symbol_rate": 2400},
        {"offset": 6.25e3, "symbol_rate": 1200},
        {"label": "FM", "family": "analogue"},
        {"bandwidth": 2e5},
    ]
    strays = [heard(100, "GMSK", 6e3), heard(101, "FM", family="analogue", bandwidth=2e3)]
    path = written(tmp_path / "l", [*(heard(n, **kinds[n % 5]) for n in range(100)), *strays])
    found = emitters_of(read_log(path, Choice()))
    assert sorted((e.label, e.count, e.symbol_rate or 0, e.protocol or "") for e in found) == [
        *[("2FSK", 20, 0, ""), ("2FSK", 20, 1200, "POCSAG"), ("2FSK", 20, 2400, "")],
        *[("2FSK", 21, 1200, ""), ("FM", 21, 0, "")],
    ]
    assert {e.usual_interval for e in found} == {50}


def test_a_station_too_weak_to_show_its_speech_each_time_is_one_emitter(tmp_path):
    bare = [heard(n, "CW", family="carrier", bandwidth=20) for n in range(60)]
    spoken = [heard(60 + n, "AM", family="analogue") for n in range(40)]
    twice = [heard(100, "AM", start=0.05, duration=0.4, family="analogue")]
    path = written(tmp_path / "l", [*bare, *spoken, *twice])
    assert [(e.label, e.count) for e in emitters_of(read_log(path, Choice()))] == [("AM", 100)]


def test_an_emitter_on_the_edge_of_two_labels_is_one_and_keeps_its_scraps(tmp_path):
    unsure = [heard(n, "unknown" if n % 3 else "CHIRP", confidence=0.6) for n in range(90)]
    path = written(tmp_path / "l", [*unsure, heard(90, "unknown", 3.5e3, bandwidth=3e3)])
    assert [e.count for e in emitters_of(read_log(path, Choice()))] == [91]


def test_a_very_rare_stray_may_be_of_another_width(tmp_path):
    wide = [heard(100, bandwidth=3e4)]
    for name, usual, counts in (("busy", 99, [100]), ("quiet", 9, [1, 9])):
        path = written(tmp_path / name, [*map(heard, range(usual)), *wide])
        assert sorted(e.count for e in emitters_of(read_log(path, Choice()))) == counts


@pytest.mark.parametrize(
    ("confidence", "rate", "counts"),
    [(0.7, None, [100]), (0.99, None, [1, 99]), (0.7, 200, [1, 99])],
)
def test_one_that_is_unsure_too_may_be_a_mere_line_in_the_band(tmp_path, confidence, rate, counts):
    line = heard(100, "OOK", bandwidth=300, family="ASK", confidence=confidence, symbol_rate=rate)
    path = written(tmp_path / "log", [*map(heard, range(99)), line])
    assert sorted(e.count for e in emitters_of(read_log(path, Choice()))) == counts


@pytest.mark.parametrize(
    ("stray", "counts"),
    [
        ({"symbol_rate": 1140}, [45]),
        ({"symbol_rate": 1000}, [4, 41]),
        ({"label": "CW", "family": "carrier", "duration": 0.004}, [45]),
        ({"label": "CW", "family": "carrier"}, [4, 41]),
    ],
)
def test_a_few_scraps_or_badly_measured_clocks_are_no_emitter(tmp_path, stray, counts):
    sent = [heard(n, **stray) if n < 4 else heard(n, symbol_rate=1200) for n in range(45)]
    found = emitters_of(read_log(written(tmp_path / "log", sent), Choice()))
    assert sorted(e.count for e in found) == counts


def test_text_that_another_program_left_among_the_figures_is_named(tmp_path, refusal):
    with closing(sqlite3.connect(written(tmp_path / "log", [heard(0)]))) as log, log:
        log.execute("UPDATE transmissions SET frequency = '433.9M'")
    assert "'433.9M' stands where a number should" in refusal("report", tmp_path / "log")


def test_what_goes_on_after_a_pause_is_not_saved_from_its_middle(tmp_path):
    logbook, settings = Logbook(tmp_path / "log", pytest.fail), Settings(1e4, 440e6, DATE)
    logbook.keep(Burst(heard(1, "2FSK", state="open"), noise(500), 0, 0, 0, settings))
    logbook.close()
    logbook.reopen()
    for number in (1, 2):
        logbook.keep(Burst(heard(number, "unknown"), noise(500), 0, 0, 0, settings))
    logbook.close()
    assert [path.stem[-2:] for path in tmp_path.glob("log-recordings/*/*-meta")] == ["-2"]


@given(st.integers(0, 99), st.floats(50, 1e6), st.floats(0, 300))
def test_channels_on_a_grid_are_one_emitter_each(seed, width, centre_in_widths):
    rng = np.random.default_rng(seed)
    channels = rng.permutation(np.arange(300) % 6)
    names = "time duration frequency bandwidth confidence symbol_rate deviation snr_db"
    rows = np.ones(300, [(name, "f8") for name in names.split()])
    rows["frequency"] = width * (centre_in_widths + channels + rng.uniform(-0.08, 0.08, 300))
    rows["time"] = 10 * np.arange(300)
    rows["bandwidth"] = width * rng.uniform(0.8, 1.1, 300)
    found = emitters_of(Heard(rows, np.zeros(300, int), [Sort("FM", "", "", False)], [], []))
    assert [emitter.count for emitter in found] == 6 * [50]


def test_a_report_is_limited_by_time_band_and_label(tmp_path, command, refusal):
    path = written(
        tmp_path / "l", [heard(n, ("FM", "16QAM")[n % 2], n % 3 * 1e5) for n in range(36)]
    )
    for options, count in (
        (["--since", "2027-01-15 08:01", "--until", "2027-01-15T09:02+01:00"], 7),
        (["--band", "440.05M:440.15M"], 12),
        (["--band", "+50k:+250k", "--label", "qam16,AM"], 12),
        (["--label", "AM"], 0),
    ):
        assert json.loads(command("report", path, "--json", *options))["transmissions"] == count
    assert "0 transmissions" in command("report", path, "--label", "x", "--html", tmp_path / "x")
    assert "not a date" in refusal("report", path, "--since", "last night")
    assert "already exists" in refusal("report", path, "--csv", path)


def test_labels_and_paths_stay_text(tmp_path, command):
    (folder := tmp_path / "it's <i>$(x)").mkdir()
    path = written(folder / "<u>.db", [heard(1, AWKWARD), heard(2, "unknown", 1e5)], keep="all")
    table = command("report", path, "--csv", tmp_path / "a.csv", "--html", tmp_path / "a.html")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        awkward, unknown = csv.DictReader(file)
    assert (awkward["label"], AWKWARD in table) == (f"'{AWKWARD}", True)
    assert shlex.split(unknown["teach"])[4] == f"Signal_440.1000MHz={unknown['recordings']}"
    assert os.path.dirname(awkward["recordings"]) == str(folder / "<u>-recordings")  # noqa: PTH120
    page = (tmp_path / "a.html").read_text("utf-8")
    assert not any(text in page for text in ("<i>", "<u>", '<b>"', "http"))
    assert page.count("data:image/png") == 2


def test_a_survey_of_one_band_on_another_clock_replaces_only_what_it_heard(tmp_path, command):
    three_signals().tofile(recording := tmp_path / "a.cf32")
    log = tmp_path / "log.sqlite"
    for date, options in ((DATE, []), (DATE + 1000, ["--band", "+100k:+250k"])):
        os.utime(recording, (date, date))
        command("survey", recording, "--rate", "1M", "--log", log, *options)
    rows = query(log, f"SELECT label, time > {DATE} FROM transmissions ORDER BY 1")
    assert rows == [("2FSK", 0), ("BPSK", 1), ("CW", 0)]
