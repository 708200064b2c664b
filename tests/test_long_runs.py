import signal
import subprocess
import sys

import pytest

import soak
from paralimr import Recognizer
from scoring import verdicts_of
from support import two_bursts

ENDLESS = """
from gnuradio import analog, gr, paralimr
graph, classifier = gr.top_block(), paralimr.classifier(device="cpu")
graph.connect(analog.fastnoise_source_c(analog.GR_GAUSSIAN, 1), classifier)
graph.start()
try:
    print("running", flush=True)
    graph.wait()
except KeyboardInterrupt:
    graph.stop()
    graph.wait()
"""


def test_a_short_soak():
    count = 6 * soak.PATTERN_SAMPLES + 5
    auditor, _ = soak.soak(count, seconds_between_swaps=0.3)
    assert (auditor.count, auditor.faults, auditor.retunes) == (count, 0, 12)
    assert auditor.verdicts > 30


def test_sample_numbers_past_32_bits():
    early, late, shift = Recognizer(device="cpu"), Recognizer(device="cpu"), (1 << 40) - 30_000
    late.skip_to(shift)
    verdicts = late.push(two_bursts()) + late.flush()
    expected = verdicts_of(early, two_bursts())
    assert [(v.label, v.sample_start - shift, v.sample_count) for v in verdicts] == [
        (v.label, v.sample_start, v.sample_count) for v in expected
    ]
    # Mixers' phases follow the sample number, and the model is not quite blind to phase.
    confidences = [verdict.confidence for verdict in expected]
    assert [verdict.confidence for verdict in verdicts] == pytest.approx(confidences, abs=0.01)


def test_restarts_of_four_classifiers_leave_no_thread():
    assert soak.cycle(8) <= 0


def test_ctrl_c_ends_a_flowgraph():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"running\n"
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
