"""Goes round the loop of docs/teaching.md, with its own commands and the example it names."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from companion import compile_flowgraph
from support import ROOT, SHORT_LESSON

# Stands in for the user, who watches the example's window and types into its Model box.
USER = """
import runpy, subprocess, sys, time
from pathlib import Path
from gnuradio import blocks
from PyQt5 import Qt
import pmt

application = Qt.QApplication([])
graph, store = runpy.run_path(sys.argv[1])["record_and_learn"](), blocks.message_debug()
graph.msg_connect(graph.classifier, "verdicts", store, "store")
graph.printer.set_display(False)

def next_labels(count):
    first, labels = store.num_messages(), []
    while len(labels) < count:
        time.sleep(0.1)
        application.processEvents()
        verdicts = [pmt.to_python(store.get_message(n)) for n in range(first, store.num_messages())]
        labels = [verdict["label"] for verdict in verdicts if verdict["label"] != "noise"]
    return labels

graph.start()
print(*next_labels(40))
subprocess.run(sys.argv[2], shell=True, check=True, stdout=sys.stderr)
graph.set_model("mine.pt")
while graph.classifier.model_path().name != "mine.pt":
    time.sleep(0.1)
print(*next_labels(21)[1:])
graph.stop()
graph.wait()
"""


@pytest.mark.timeout(400)
def test_see_unknown_record_it_name_it_and_the_running_flowgraph_knows_it(tmp_path):
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    beacon, learn = (
        re.search(rf"^{start}.*$", page, re.M)[0]
        for start in ("python examples/", "paralimr learn live")
    )
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": {**os.environ, "PATH": path, "QT_QPA_PLATFORM": "offscreen"}}
    subprocess.run(beacon, shell=True, check=True, **options)
    program = compile_flowgraph(ROOT / "examples" / "record_and_learn.grc", tmp_path)
    shortened = " ".join([learn, *SHORT_LESSON])
    output = subprocess.check_output(
        [sys.executable, "-c", USER, program, shortened], text=True, **options
    )
    before, after = (
        line.split() for line in output.splitlines() if line.startswith(("unknown", "Beacon", "FM"))
    )
    assert before.count("unknown") >= 0.8 * len(before)
    assert after.count("Beacon") >= 0.8 * len(after)
