import json
import os
import pickle
import tarfile
import tracemalloc
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paralimr import ParalimrError
from paralimr_training.datasets import open_dataset
from paralimr_training.datasets.dataset import TEST
from paralimr_training.datasets.radioml import RML2016, RML2018, RML2018_CLASSES
from paralimr_training.synthesis import rml2016

GROUPS = {
    (name, snr): np.random.default_rng(len(name) + snr).standard_normal(
        (3, 2, 128), dtype=np.float32
    )
    for name in ("QAM16", "BPSK")
    for snr in (10, -2)
}


def assert_holds_the_groups(path):
    dataset = open_dataset(path)
    assert (dataset.classes, len(dataset)) == (("BPSK", "QAM16"), 12)
    for (name, snr), windows in GROUPS.items():
        rows = np.flatnonzero(
            (dataset.labels == dataset.class_number(name)) & (dataset.snrs == snr)
        )
        assert np.array_equal(dataset.read(rows), windows)


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("key", [str, str.encode, np.str_])
def test_pickles_saved_again_by_python_3(tmp_path, protocol, key):
    groups = {(key(name), np.int64(snr)): windows for (name, snr), windows in GROUPS.items()}
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(groups, protocol))
    assert_holds_the_groups(tmp_path / "a.pkl")


def test_line_ends_converted_by_windows(tmp_path):
    (tmp_path / "a.dat").write_bytes(pickle.dumps(GROUPS, 0).replace(b"\n", b"\r\n"))
    assert_holds_the_groups(tmp_path / "a.dat")


def test_archives(tmp_path):
    (tmp_path / "RML_dict.pkl").write_bytes(pickle.dumps(GROUPS, 2))
    (tmp_path / "LICENSE.TXT").write_text("terms")
    with (
        tarfile.open(tmp_path / "a.tar.bz2", "w:bz2") as tar,
        zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped,
    ):
        for name in ("LICENSE.TXT", "RML_dict.pkl"):
            tar.add(tmp_path / name, name)
            zipped.write(tmp_path / name, name)
    assert_holds_the_groups(tmp_path / "a.tar.bz2")
    assert_holds_the_groups(tmp_path / "a.zip")


def test_files_written_by_python_2(outside_data):
    plain, crlf, subset = (
        open_dataset(outside_data / "rml" / name)
        for name in ("tiny-protocol0.dat", "tiny-protocol0-crlf.pkl", "RML2016.04C-subset.pkl")
    )
    assert (len(plain), len(subset), plain.fingerprint) == (64, 13_140, crlf.fingerprint)
    genuine = {window.tobytes() for window in subset.read(np.arange(len(subset)))}
    assert all(window.tobytes() in genuine for window in crlf.read(np.arange(64)))


def test_a_pickle_cannot_run_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for value in (MakesAFolder(), np.array([None])):
        (tmp_path / "a.pkl").write_bytes(pickle.dumps({("BPSK", 0): value}))
        with pytest.raises(ParalimrError, match=r"not allowed|arrays of type"):
            open_dataset(tmp_path / "a.pkl")
    assert not (tmp_path / "ran").exists()


@given(st.integers(0, 10_000))
def test_truncated_files_are_refused(replica, tmp_path, length):
    for content in (pickle.dumps(GROUPS, 2), replica.read_bytes()):
        (tmp_path / "cut").write_bytes(content[:length])
        with pytest.raises(ParalimrError):
            open_dataset(tmp_path / "cut")


def test_rml2018_at_full_size_is_read_selectively(tmp_path):
    count, labels = 2_555_904, np.repeat(np.arange(24), 26 * 4096)
    with h5py.File(tmp_path / "GOLD.hdf5", "w") as file:  # X's unwritten 21 GB take no disk
        samples = file.create_dataset("X", (count, 1024, 2), np.float32, chunks=(8, 1024, 2))
        file["Y"] = np.eye(24, dtype=np.int8)[labels]
        file["Z"] = np.tile(np.repeat(np.arange(-20, 32, 2), 4096), 24)[:, None]
        first = (22 * 26 + 25) * 4096  # GMSK at 30 dB
        samples[first : first + 4096] = np.broadcast_to([1, -2], (4096, 1024, 2))
    tracemalloc.start()
    dataset = open_dataset(tmp_path / "GOLD.hdf5")
    rows = dataset.select(["GMSK", "QAM16"], min_snr=28, per_class=50)
    windows = dataset.read(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [dataset.classes[n] for n in dataset.labels[rows[::50]]] == ["16QAM"] * 2 + ["GMSK"] * 2
    assert dataset.snrs[rows[::50]].tolist() == [28, 30, 28, 30]
    assert not windows[:150].any()
    assert (windows[150:] == np.array([[1], [-2]])).all()
    assert peak < 300e6


def test_each_order_holds_each_class_once():
    for paper, classes in ((RML2016, rml2016.CLASSES), (RML2018, RML2018_CLASSES)):
        assert sorted(paper.trained) == sorted(paper.printed) == sorted(classes)


def test_splits_are_seeded_and_even(replica):
    dataset = open_dataset(replica)
    parts = dataset.split(3, 0.1, 0.25)
    assert np.array_equal(parts, dataset.split(3, 0.1, 0.25))
    assert not np.array_equal(parts, dataset.split(4, 0.1, 0.25))
    assert ((parts == TEST).reshape(-1, 20).sum(axis=1) == 5).all()


def test_evaluate_takes_qam16_and_16qam_for_one_class(tmp_path, command):
    windows = rml2016.make_windows("QAM16", 18, 50, 9)
    groups = {("16QAM", 18): np.stack([windows.real, windows.imag], axis=1)}
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(groups))
    report = json.loads(command("evaluate", "rml2016", tmp_path / "a.pkl", "--json"))
    assert report["by_class"]["16QAM"] > 0.6


def test_generate_never_overwrites(replica, refusal):
    assert "already exists" in refusal("generate", "rml2016", "--out", replica)
