import json
import os
import subprocess
import sys

import numpy as np
import pytest
from gnuradio.paralimr.band_history import ROWS, BandHistory

from companion import compile_flowgraph
from paralimr import Transmission
from paralimr.coverage import Coverage
from support import ROOT, in_noise, tone

WATCHING = """
import runpy, sys, time
import pmt
from PyQt5 import Qt

application = Qt.QApplication([])
graph = runpy.run_path(sys.argv[1])["monitor"]()
panel, seen, deadline = graph.waterfall.widget(), set(), time.monotonic() + 60
graph.show()
graph.start()

def watch(is_done):
    while not is_done() and time.monotonic() < deadline:
        application.processEvents()
        time.sleep(0.02)
        for row in map(panel.on_the_air.topLevelItem, range(panel.on_the_air.topLevelItemCount())):
            seen.add((row.text(0)[:6], row.text(1), row.text(2)))

watch(lambda: {("439.81", "2FSK", "POCSAG"), ("439.93", "QPSK", "")} <= seen)
print(time.monotonic() < deadline, "Overloaded" in panel.status.text())
skipped = dict(state="overloaded", sample_start=0, sample_count=500_000, time=0.0, duration=2.0)
graph.waterfall.handle_coverage(pmt.to_pmt(dict(skipped, sample_rate=250e3, frequency=439.9e6)))
watch(lambda: "Overloaded" in panel.status.text())
print(time.monotonic() < deadline)
graph.stop()
graph.wait()
"""


def test_the_monitor_example_shows_its_stations_and_logs_them(tmp_path, command):
    program = compile_flowgraph(ROOT / "examples/monitor.grc", tmp_path)
    environment = {**os.environ, "QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-c", WATCHING, program], env=environment, cwd=tmp_path, text=True
    )
    assert output.splitlines()[-2:] == ["True False", "True"]
    emitters = json.loads(command("report", tmp_path / "log.sqlite", "--json"))["emitters"]
    assert (emitters[0]["protocol"], len(emitters) >= 3) == ("POCSAG", True)


def test_the_soapy_monitor_compiles(tmp_path):
    pytest.importorskip("gnuradio.soapy")
    assert (
        "paralimr.logger"
        in compile_flowgraph(ROOT / "examples/soapy_monitor.grc", tmp_path).read_text()
    )


@pytest.mark.parametrize("chunk", [77, 4096, 1 << 20])
def test_a_burst_lies_at_its_own_time_and_frequency(chunk):
    samples, history = in_noise(500_000, tone(50_000, -0.25), 50_000), BandHistory(1e5, None, 4)
    for start in range(0, len(samples), chunk):
        history.add_samples(samples[start : start + chunk], start)
    view = history.view()
    rows, bins = np.nonzero(view.levels > view.levels.max() - 1)
    assert (view.start, view.stop, rows.min(), rows.max()) == (200_000, 600_000, 300, ROWS - 51)
    assert set(bins) == {view.levels.shape[1] // 4}


def test_a_retune_clears_what_was_heard_elsewhere():
    history = BandHistory(1e5, 1e8, 4)
    history.add_samples(in_noise(9000), 0)
    for number, start in enumerate((0, 8500)):
        history.add_transmission(Transmission(number, "closed", "FM", 1, start, 100))
    history.add_coverage(Coverage("listening", 8000, 1000, 0, 0, 1e5, 2e8))
    view = history.view()
    assert ([each.id for each in view.transmissions], view.frequency) == ([1], 2e8)
    assert np.isnan(view.levels).all()
