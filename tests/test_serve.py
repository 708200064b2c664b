import itertools
import json
import signal
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pmt
import pytest
import zmq
from gnuradio import blocks, gr, zeromq
from hypothesis import given
from hypothesis import strategies as st

from companion import compile_flowgraph
from flowgraphs import tag
from paralimr import Recognizer
from paralimr.remote import pmt_codec
from paralimr.remote.link import MAX_FRAME_BYTES
from paralimr.remote.session import messages_about
from paralimr.search_band import TypedBand
from scoring import verdicts_of
from support import ROOT, framed, noise, three_signals, two_bursts

WITHOUT_GNU_RADIO = """
import sys
sys.modules["gnuradio"] = sys.modules["pmt"] = None
from paralimr_cli.main import main
main()
"""


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"tcp://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def serving(source, publish, *options):
    command = [sys.executable, "-c", WITHOUT_GNU_RADIO, "serve", source, "--publish", publish]
    with subprocess.Popen([*command, "--device", "cpu", *options], stderr=-1, text=True) as server:
        try:
            assert server.stderr.readline() == f"publishing at {publish}\n"
            yield server
            assert server.poll() is None
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()


@contextmanager
def subscribed(address):
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.subscribe(b"")
        subscriber.rcvtimeo, subscriber.linger = 30_000, 0
        with subscriber.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED) as monitor:
            subscriber.connect(address)
            assert monitor.poll(30_000)
            subscriber.disable_monitor()
        yield iter(lambda: json.loads(subscriber.recv()), None)


VECTORS = [np.ones(3, kind) for kind in "BbHhIifdFD"]
NUMBERS = st.integers(-(2**62), 2**62) | st.floats() | st.complex_numbers()
PMT_VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text("aé_", max_size=5) | st.sampled_from(VECTORS),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text("k"), inner),
    max_leaves=8,
)


@given(st.lists(PMT_VALUES, min_size=4, max_size=4))
def test_the_reader_takes_exactly_what_gnu_radio_wrote(values):
    values = [*values, *VECTORS]
    reader = pmt_codec.Reader(b"".join(pmt.serialize_str(pmt.to_pmt(v)) for v in [*values, 2.5]))
    assert [reader.value() for _ in range(len(values) + 1)][-1] == 2.5


def test_gnu_radio_reads_our_dictionaries():
    verdict = {"label": "café", "confidence": 0.5, "sample_start": 2**40, "snr_db": -3.0}
    assert pmt.to_python(pmt.deserialize_str(pmt_codec.dictionary_bytes(verdict))) == verdict


def test_no_verdict_spans_a_gap_a_bad_frame_or_a_reconnection():
    samples = two_bursts()
    frames = [framed(samples[:25_000], 0), framed(samples[25_000:30_000], 26_000), b"junk"]
    frames += [framed(samples[30_000:], 31_000), None, None, framed(samples, 0), None]
    messages = list(messages_about(frames, Recognizer(sample_rate=1e5, device="cpu")))
    events = [(m["event"], m["sample_start"]) for m in messages if "event" in m]
    assert events == [("gap", 25_000), ("malformed", 31_000), ("reconnected", 0)]
    restart = messages.index({"event": "reconnected", "sample_start": 0})
    edges = {m["sample_start"] + m["sample_count"] for m in messages[:restart] if "label" in m}
    assert {25_000, 31_000} <= edges
    offline = verdicts_of(Recognizer(sample_rate=1e5, device="cpu"), samples)
    assert messages[restart + 1 :] == [verdict.as_dict() for verdict in offline]


@pytest.mark.parametrize(("kind", "pass_tags"), [("push", True), ("rep", True), ("pub", False)])
def test_each_stock_sink(kind, pass_tags):
    source, publish = free_address(), free_address()
    tags = [tag(0, "rx_rate", 2e5), tag(0, "rx_freq", 1e8), tag(9, "other", {"a": [1, 2.0]})]
    key = {"key": "radio"} if kind == "pub" else {}
    with serving(source, publish, "--sink", kind), subscribed(publish) as messages:
        graph = gr.top_block()
        sink = getattr(zeromq, f"{kind}_sink")(8, 1, source, 100, pass_tags, -1, **key)
        repeated = blocks.vector_source_c(two_bursts(), True, tags=tags)
        graph.connect(repeated, blocks.throttle(8, 5e5), sink)
        graph.start()
        found = next(message for message in messages if message.get("label") == "BPSK")
        graph.stop()
        graph.wait()
    assert found.get("frequency") == (pytest.approx(1.0004e8, abs=1e3) if pass_tags else None)


def test_a_stock_flowgraph_gets_verdicts_across_a_restart_of_either_side(tmp_path):
    source, publish = free_address(), free_address()
    program = compile_flowgraph(ROOT / "examples/remote_radio.grc", tmp_path)
    assert "import paralimr" not in program.read_text()

    @contextmanager
    def radio():
        command = [sys.executable, "-u", program, "--samples-at", source, "--verdicts-at", publish]
        with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as process:
            try:
                yield (line for line in process.stdout if "sample_start" in line)
            finally:
                process.kill()

    def until(lines, text):
        return next(line for line in lines if text in line)

    with radio() as lines:
        with serving(source, publish, "--pmt"):
            assert "(label . GMSK)" in until(lines, "label")
        with serving(source, publish, "--pmt", "--rate", "200k"):
            assert "(label . GMSK)" in until(lines, "frequency_offset")
    with serving(source, publish, "--pmt") as server:
        for _ in range(2):
            with radio() as lines:
                assert "(label . GMSK)" in until(lines, "label")
        assert until(server.stderr, "reconnected")


def test_it_survives_bad_frames_and_a_subscriber_that_never_reads():
    source, publish = free_address(), free_address()
    bad = [b"", b"odd", b"\xf0\x5f\x01" + struct.pack("<QQ", 0, 2**60), bytes(MAX_FRAME_BYTES + 8)]
    with (
        serving(source, publish, "--sink", "push", "--model", "rml2016") as server,
        subscribed(publish),
        zmq.Context() as context,
        context.socket(zmq.PUSH) as sender,
    ):
        sender.sndtimeo, sender.linger = 30_000, 0
        sender.bind(source)
        for frame in [*[noise(1 << 17).tobytes()] * 60, *bad]:  # 61,440 verdicts
            sender.send(frame)
        connections = (line for line in server.stderr if line.startswith("connected"))
        next(connections), next(connections)  # the huge frame ends the first
        with subscribed(publish) as messages:
            for _ in range(20):
                sender.send(np.zeros(1 << 12, np.complex64).tobytes())
            assert next(m for m in messages if "label" in m)["label"] == "noise"


def test_the_wrong_kind_of_sink_is_named():
    source, publish = free_address(), free_address()
    with zmq.Context() as context, context.socket(zmq.PUSH) as sender:
        sender.bind(source)
        with serving(source, publish) as server:
            assert "not as a ZMQ PUB Sink" in server.stderr.readline()


def test_bad_addresses(refusal):
    taken = free_address()
    with zmq.Context() as context, context.socket(zmq.PUB) as other:
        other.bind(taken)
        assert "already in use" in refusal("serve", free_address(), "--publish", taken)
    assert "not an address" in refusal("serve", "radio", "--publish", free_address())


def test_it_binds_to_loopback_by_default(command):
    assert "[default: tcp://127.0.0.1:5556]" in " ".join(command("serve", "--help").split())


def test_a_new_sender_does_not_inherit_the_last_ones_frequency():
    retune = pmt.serialize_str(pmt.intern("rx_freq")) + pmt.serialize_str(pmt.from_double(1e8))
    first = framed(two_bursts(), 0, bytes(8) + retune + bytes([pmt_codec.FALSE]), 1)
    frames = [first, None, framed(two_bursts(), 0), None]
    messages = messages_about(frames, Recognizer(sample_rate=1e5, emit="change", device="cpu"))
    assert ["frequency" in m for m in messages if m.get("label") == "BPSK"] == [True, False]


@pytest.mark.parametrize("length", [4, 1024])
def test_a_sink_of_vectors_has_no_gaps_and_its_tags_land_on_their_samples(length):
    source, publish = free_address(), free_address()
    tags = [tag(0, "rx_rate", 2e5), tag(0, "rx_freq", 1e8), tag(46_080, "rx_freq", 2e8)]
    samples = np.concatenate([two_bursts(), noise(200_000) / 10])
    with serving(source, publish, "--sink", "push"), subscribed(publish) as messages:
        graph, sink = gr.top_block(), zeromq.push_sink(8, length, source, 100, True, -1)
        vectors = blocks.stream_to_vector(8, length)
        graph.connect(blocks.vector_source_c(samples, tags=tags), vectors, sink)
        graph.start()
        seen = list(itertools.takewhile(lambda m: m["sample_start"] < 100_000, messages))
        graph.stop()
        graph.wait()
    assert [message for message in seen if "event" in message] == []
    assert 46_080 in [message["sample_start"] for message in seen]
    found = {(m["label"], round(m["frequency"], -4)) for m in seen if "frequency" in m}
    assert found == {("BPSK", 1.0004e8), ("2FSK", 1.9998e8)}


def test_a_real_gap_between_vectors_is_counted_in_samples():
    frames = [framed(noise(4096), offset) for offset in (100, 104, 110)]
    messages = messages_about([*frames, None], Recognizer(device="cpu"))
    gaps = [(m["sample_start"], m["resumes_at"]) for m in messages if "event" in m]
    assert gaps == [(108 * 1024, 110 * 1024)]


def test_the_stated_rate_and_centre_hold_for_a_decimated_stream_that_is_joined_late():
    def tags_at(offset, **values):
        return b"".join(
            struct.pack("<Q", offset) + pmt_codec._bytes(key) + pmt_codec._bytes(value) + b"\1"
            for key, value in values.items()
        )

    samples, start = two_bursts(), 10**6
    frames = [
        framed(samples[:10_000], start),
        framed(samples[10_000:], start + 10_000, tags_at(start + 10_000, rx_rate=2e5), 1),
        None,
    ]
    messages = messages_about(frames, Recognizer(sample_rate=1e5, frequency=1e8, device="cpu"))
    found = {round(m["frequency"], -3) for m in messages if m["label"] == "BPSK"}
    assert found == {1.0002e8}


def test_a_band_is_radio_frequencies_once_tags_give_the_centre():
    retune = pmt_codec._bytes("rx_freq") + pmt_codec._bytes(40e3) + bytes([pmt_codec.FALSE])
    recognizer = Recognizer(sample_rate=1e5, band=TypedBand.parse("15k:45k"), device="cpu")
    messages = messages_about([framed(two_bursts(), 0, bytes(8) + retune, 1), None], recognizer)
    assert {message["label"] for message in messages} == {"2FSK", "noise"}


def test_a_survey():
    source, publish = free_address(), free_address()
    options = ["--sink", "push", "--survey", "--rate", "1M", "--frequency", "100M"]
    with serving(source, publish, *options), subscribed(publish) as messages:
        graph, sink = gr.top_block(), zeromq.push_sink(8, 1, source, 100, True, -1)
        graph.connect(blocks.vector_source_c(three_signals(), True), blocks.throttle(8, 1e6), sink)
        graph.start()
        ended = list(itertools.islice((m for m in messages if m["state"] == "closed"), 2))
        graph.stop()
        graph.wait()
    found = [(message["label"], round(message["frequency"], -4)) for message in ended]
    assert found == [("BPSK", 100.2e6), ("2FSK", 99.9e6)]
