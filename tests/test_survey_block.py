import subprocess
import sys
import time

import numpy as np
import pmt
from gnuradio import blocks, gr, paralimr

from companion import compile_flowgraph
from flowgraphs import tag, wait_until
from paralimr import Surveyor
from paralimr.engines import ReopeningEngine
from support import ROOT, bpsk, in_noise, three_signals


def wired(block, *chain, ports=("transmissions",)):
    graph, stores = gr.top_block(), [blocks.message_debug() for _ in ports]
    graph.connect(*chain, block)
    for port, store in zip(ports, stores, strict=True):
        graph.msg_connect(block, port, store, "store")
    return graph, *stores


def heard(store):
    return [pmt.to_python(store.get_message(n)) for n in range(store.num_messages())]


def test_its_messages_are_the_surveyors_to_the_streams_last_sample():
    tags = [tag(0, "rx_rate", 1e6), tag(0, "rx_freq", 1e8)]
    graph, store = wired(
        paralimr.survey(device="cpu"), blocks.vector_source_c(three_signals(), tags=tags)
    )
    graph.run()
    surveyor = Surveyor(sample_rate=1e6, frequency=1e8, device="cpu")
    expected = surveyor.push(three_signals()) + surveyor.flush()
    assert heard(store) == [row.as_dict() for row in expected]
    assert [row.state for row in expected].count("closed") == 3


def test_a_burst_is_a_pdu_of_the_centred_signal():
    block = paralimr.survey(sample_rate=1e6, frequency=1e8, bands=[(1e5, 3e5)])
    graph, store = wired(block, blocks.vector_source_c(three_signals()), ports=["bursts"])
    graph.run()
    ((about, samples),) = heard(store)
    assert (about["label"], about["state"]) == ("BPSK", "closed")
    assert abs(len(samples) / about["rx_rate"] - 0.16) < 0.001
    doubled = np.fft.fftfreq(len(samples), 1 / about["rx_rate"])[
        np.abs(np.fft.fft(samples**2)).argmax()
    ]
    assert abs(about["rx_freq"] + doubled / 2 - 100.2e6) < 20


def test_under_overload_it_skips_says_so_and_keeps_the_transmission_whole(monkeypatch, capfd):
    def slowly(engine, windows, real=ReopeningEngine.logits):
        time.sleep(0.03 * len(windows))
        return real(engine, windows)

    monkeypatch.setattr(ReopeningEngine, "logits", slowly)
    block, sent = paralimr.survey(sample_rate=4e6, device="cpu"), in_noise(bpsk(150_000, 40, 0.2))
    graph, store = wired(block, blocks.vector_source_c(sent), blocks.throttle(8, 4e6))
    graph.run()
    assert block.skipped_samples() > 0
    assert "too slow" in "".join(capfd.readouterr())
    (row,) = (message for message in heard(store) if message["state"] == "closed")
    assert (row["label"], row["sample_count"]) == ("BPSK", len(sent))


def test_a_new_model_takes_over_and_ids_stay_unique():
    block = paralimr.survey(sample_rate=1e6, device="cpu")
    source = blocks.vector_source_c(three_signals(), repeat=True)
    graph, store = wired(block, source, blocks.throttle(8, 1e6))
    graph.start()
    wait_until(store.num_messages)
    block.set_model("rml2016")
    wait_until(lambda: block.model_path().stem == "rml2016")
    count = store.num_messages()
    wait_until(lambda: store.num_messages() > count + 8)
    graph.stop()
    graph.wait()
    ids = [message["id"] for message in heard(store) if message["state"] == "closed"]
    assert len(set(ids)) == len(ids) > 2


def test_the_example_and_the_demo(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "examples/crowded_band.py", "band.cf32"], cwd=tmp_path, check=True
    )
    program = compile_flowgraph(ROOT / "examples/survey_recording.grc", tmp_path)
    assert subprocess.check_output([sys.executable, program], cwd=tmp_path).count(b"closed") == 12
    output = subprocess.check_output([sys.executable, ROOT / "examples/demo.py"], text=True)
    assert output.splitlines()[-1] == "12 of 12 right, in 12 rows"
