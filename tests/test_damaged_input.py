"""Truncated and altered files and frames: a right result or a clear refusal, soon and small."""

import io
import json
import pickle
import struct
import tarfile
import time
import tracemalloc
from contextlib import contextmanager, suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from paralimr import ParalimrError, Recognizer, load_model
from paralimr.recordings import open_recording, recognize
from paralimr.remote import pmt_codec
from paralimr.remote.session import messages_about
from paralimr_training.datasets import open_dataset
from paralimr_training.datasets.hdf5 import write_hdf5
from paralimr_training.state.learning_state import LearningState, state_path
from paralimr_training.synthesis import rml2016
from support import framed, noise

MAX_SECONDS, MAX_BYTES = 20, 200e6
SAMPLES = noise(600) / 8
# Most of a file is samples, so half of the places are drawn from its first bytes.
PLACES = st.floats(0, 1, exclude_max=True) | st.integers(0, 1500)
DAMAGE = st.lists(st.tuples(PLACES, st.none() | st.binary(min_size=1, max_size=4)), max_size=3)
thorough = settings(max_examples=120)


def damaged(content, damage):
    for place, replacement in damage:
        at = int(place * len(content)) if place < 1 else int(place) % max(1, len(content))
        rest = b"" if replacement is None else replacement + content[at + len(replacement) :]
        content = content[:at] + rest
    return content


@contextmanager
def refused_or_done_within_the_caps(is_damaged):
    start = time.process_time()
    tracemalloc.start()
    try:
        with suppress(*[ParalimrError] * is_damaged):
            yield
        assert tracemalloc.get_traced_memory()[1] < MAX_BYTES
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < MAX_SECONDS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer(device="cpu")


@thorough
@given(DAMAGE)
def test_a_model(folder, damage):
    whole = load_model("rml2016")
    (folder / "model.pt").write_bytes(damaged(whole.archive, damage))
    with refused_or_done_within_the_caps(bool(damage)):
        model = load_model(folder / "model.pt")
        assert (model.card, model.graph) == (whole.card, whole.graph)


@given(DAMAGE)
def test_a_learning_state(folder, damage):
    whole = state_path(load_model("rml2016").path)
    (folder / "state").write_bytes(damaged(whole.read_bytes(), damage))
    with refused_or_done_within_the_caps(bool(damage)):
        digest = LearningState.load(folder / "state").weights_digest
        assert digest == load_model("rml2016").card.provenance["weights"]


@pytest.fixture(scope="module")
def datasets(folder):
    write_hdf5(folder / "whole.h5", rml2016.CLASSES, 128, rml2016.blocks(1, 0, [0]), origin={})
    windows = np.ones((2, 2, 128), np.float32)
    pickled = pickle.dumps({("BPSK", 0): windows, ("QPSK", 2): windows}, protocol=2)
    return {"h5": (folder / "whole.h5").read_bytes(), "pkl": pickled}


@pytest.mark.parametrize("kind", ["h5", "pkl"])
@thorough
@given(DAMAGE)
def test_a_dataset(folder, datasets, kind, damage):
    (path := folder / f"dataset.{kind}").write_bytes(damaged(datasets[kind], damage))
    with refused_or_done_within_the_caps(bool(damage)):
        dataset = open_dataset(path)
        windows = dataset.read(dataset.select())
        assert windows.shape == (len(dataset), 2, dataset.window)
        assert np.isfinite(windows).all()
        assert dataset.labels.max() < len(dataset.classes)


def recording_bytes(kind):
    metadata = {
        "global": {"core:datatype": "cf32_le", "core:version": "1.0.0", "core:sample_rate": 48000},
        "captures": [
            {"core:sample_start": 0, "core:frequency": 1e8},
            {"core:sample_start": 300, "core:datetime": "2020-01-01T00:00:00Z"},
        ],
        "annotations": [{"core:sample_start": 5, "core:sample_count": 9, "core:label": "x"}],
    }
    parts = {"sigmf-meta": json.dumps(metadata).encode(), "sigmf-data": SAMPLES.tobytes()}
    file = io.BytesIO()
    if kind == "wav":
        soundfile.write(file, SAMPLES.view(np.float32).reshape(-1, 2), 48000, format="WAV")
    elif kind == "sigmf":
        with tarfile.open(fileobj=file, mode="w") as archive:
            for suffix, content in parts.items():
                member = tarfile.TarInfo(f"a/a.{suffix}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return file.getvalue() or parts.get(kind, parts["sigmf-data"])


@pytest.mark.parametrize("kind", ["wav", "sigmf", "sigmf-meta", "cf32"])
@thorough
@given(DAMAGE)
def test_a_recording(folder, recognizer, kind, damage):
    (folder / "pair.sigmf-data").write_bytes(SAMPLES.tobytes())
    path = folder / f"{'pair' if kind == 'sigmf-meta' else 'single'}.{kind}"
    path.write_bytes(damaged(recording_bytes(kind), damage))
    with refused_or_done_within_the_caps(bool(damage)):
        recording = open_recording(path)
        recognizer.skip_to(0)
        recognizer.retune(sample_rate=recording.sample_rate)
        count = sum(verdict.sample_count for verdict in recognize(recording, recognizer))
        assert count == recording.sample_count
        assert damage or count == len(SAMPLES)


@thorough
@given(DAMAGE, st.sampled_from([1e6, 1e-300, 1e308, -1.0]))
def test_a_frame(recognizer, damage, rate):
    tags = b"".join(
        struct.pack("<Q", 700) + pmt_codec._bytes(key) + value + bytes([pmt_codec.FALSE])
        for key, value in (
            ("rx_rate", pmt_codec._bytes(rate)),
            ("other", pmt_codec.dictionary_bytes({"a": 1, "b": "c"})),
        )
    )
    frames = [damaged(framed(SAMPLES[:200], 600, tags, 2), damage), framed(SAMPLES, 10_000), None]
    recognizer.skip_to(0)
    with refused_or_done_within_the_caps(is_damaged=False):
        messages = list(messages_about([framed(SAMPLES, 0), *frames], recognizer))
        last = json.loads(json.dumps(messages, allow_nan=False))[-1]
        assert (last["label"], last["sample_start"] + last["sample_count"]) == ("noise", 10_600)
        assert all(map(pmt_codec.dictionary_bytes, messages))
