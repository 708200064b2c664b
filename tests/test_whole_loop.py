import json
import shlex
import subprocess
import sys

import numpy as np
import pmt
import pytest
from gnuradio import blocks, gr, paralimr

from flowgraphs import wait_until
from support import ROOT, SHORT_LESSON


@pytest.mark.timeout(400)
def test_an_unknown_emitter_is_logged_reported_taught_and_named_as_the_flowgraph_runs(
    tmp_path, command, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    beacon = [sys.executable, ROOT / "examples" / "chirp_beacon.py", "air.cf32", "--strange"]
    subprocess.run(beacon, check=True)
    graph, store, logger = gr.top_block(), blocks.message_debug(), paralimr.logger("log.sqlite")
    survey = paralimr.survey(sample_rate=500e3, frequency=433e6, device="cpu")
    source = blocks.vector_source_c(np.fromfile("air.cf32", np.complex64), repeat=True)
    graph.connect(source, blocks.throttle(gr.sizeof_gr_complex, 500e3), survey)
    for port in ("transmissions", "bursts", "coverage"):
        graph.msg_connect(survey, port, logger, port)
    graph.msg_connect(survey, "transmissions", store, "store")

    def labels_from(first):
        said = (pmt.to_python(store.get_message(n)) for n in range(first, store.num_messages()))
        return [each["label"] for each in said if each["state"] == "closed"]

    graph.start()
    try:
        wait_until(lambda: len(list(tmp_path.glob("log-recordings/*/*-meta"))) >= 20)
        (emitter,) = json.loads(command("report", "log.sqlite", "--json"))["emitters"]
        assert emitter["label"] == "unknown"
        assert emitter["frequency"] == pytest.approx(433.06e6, abs=4e4)
        _, *arguments, model = shlex.split(emitter["teach"])
        command(*arguments, model, *SHORT_LESSON)
        survey.set_model(model)
        wait_until(lambda: survey.model_path().name == model)
        first = store.num_messages()
        wait_until(lambda: len(labels_from(first)) > 11)
    finally:
        graph.stop()
        graph.wait()
    assert labels_from(first)[2:12].count(name := model.removesuffix(".pt")) >= 9
    listed = json.loads(command("report", "log.sqlite", "--json"))["emitters"]
    assert {each["label"] for each in listed} == {"unknown", name}
