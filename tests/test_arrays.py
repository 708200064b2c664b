"""A researcher's own data, in each layout that it comes in."""

import json

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import io

from paralimr import ParalimrError
from paralimr_training import load_dataset, make_dataset
from paralimr_training.datasets.dataset import SplitSettings
from support import bpsk, fsk, in_noise

NAMES = np.array(["BPSK", "FM", "Lång"])
NUMBERS, SNRS = np.arange(30) % 3, np.arange(30) // 15 * 10.0
PLANES = np.random.default_rng(0).standard_normal((30, 2, 64), np.float32)
COMPLEX = PLANES[:, 0] + 1j * PLANES[:, 1]


def assert_whole(dataset, names=NAMES):
    assert np.array_equal(dataset.read(np.arange(30)), PLANES)
    assert [dataset.classes[n] for n in dataset.labels] == list(names[NUMBERS])


@given(
    st.sampled_from([COMPLEX, COMPLEX.T, PLANES[:, None]])
    | st.permutations(range(3)).map(PLANES.transpose),
    st.sampled_from(
        [
            {"Y": NAMES[NUMBERS]},
            {"Y": np.char.encode(NAMES[NUMBERS], "utf-8")[:, None]},
            *({"Y": y, "classes": NAMES} for y in (NUMBERS, NUMBERS + 1.0)),
            *({"Y": y, "classes": NAMES} for y in (np.eye(3)[NUMBERS], np.eye(3)[NUMBERS].T)),
        ]
    ),
)
def test_every_layout_gives_the_same_dataset(samples, labels):
    assert_whole(make_dataset(samples, **labels))


def test_npz_npy_and_mat(tmp_path, command):
    (tmp_path / "sets").mkdir()
    np.savez_compressed(tmp_path / "a.npz", x=COMPLEX, y=NAMES[NUMBERS], snr=SNRS + 0.2)
    for name, array in (("X", PLANES), ("Y", NUMBERS), ("classes", NAMES)):
        np.save(tmp_path / f"{name}.npy", array)
        np.save(tmp_path / "sets" / f"{name}{'_train' * (name != 'classes')}.npy", array)
    io.savemat(tmp_path / "padded.mat", {"X": COMPLEX.T, "Y": NAMES[NUMBERS]})
    io.savemat(tmp_path / "cell.mat", {"X": PLANES, "Y": NAMES[NUMBERS].astype(object)})
    for name in ("a.npz", "sets/X_train.npy", "sets", ".", "padded.mat", "cell.mat"):
        assert_whole(load_dataset(tmp_path / name))
    assert json.loads(command("info", tmp_path / "a.npz", "--json"))["snr_range"] == [0, 10]
    assert "gives no SNRs" in load_dataset(tmp_path).description


def test_matlabs_hdf5(tmp_path):
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["X"] = np.rec.fromarrays([COMPLEX.real.T, COMPLEX.imag.T], names="real,imag")
        file["Y"] = NUMBERS[None] + 1.0
        for name in NAMES:
            file[f"#refs#/{name}"] = np.frombuffer(name.encode("utf-16-le"), "<u2")[:, None]
            file[f"#refs#/{name}"].attrs["MATLAB_class"] = np.bytes_("char")
        file["classes"] = np.array([[file[f"#refs#/{n}"].ref for n in NAMES]], h5py.ref_dtype)
        file["classes"].attrs["MATLAB_class"] = np.bytes_("cell")
    assert_whole(load_dataset(tmp_path / "a.mat"))


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"X": PLANES.reshape(30, -1), "Y": NUMBERS}, "X is float32 [30, 128] and Y is int64 [30]"),
        ({"X": PLANES, "Y": NUMBERS[1:]}, "an entry for each window"),
        ({"X": PLANES, "Y": NUMBERS / 2}, "must be whole"),
        ({"X": PLANES, "Y": np.ones((30, 3))}, "exactly one class"),
        ({"X": PLANES, "Y": NUMBERS, "Z": SNRS[1:]}, "Z must be 30"),
        ({"X": PLANES, "Y": NUMBERS.clip(1), "classes": NAMES}, "Y runs from 1 to 2"),
        ({"X": PLANES, "Y": NAMES[NUMBERS].astype(object)}, "save names with .astype(str)"),
        ({"X": PLANES.astype(np.uint8), "Y": NUMBERS}, "X is unsigned"),
        ({"X": PLANES, "Y": np.c_[NUMBERS + 1, 0 * NUMBERS]}, "exactly one class"),
        ({"X": PLANES, "Y": NUMBERS.astype(str), "classes": NAMES}, "not among `classes`"),
        ({"data": PLANES, "labels": NUMBERS}, "X and Y, and has data, labels"),
    ],
)
def test_what_cannot_be_told_is_refused_with_what_was_found(arrays, cause, tmp_path, refusal):
    np.savez(tmp_path / "a.npz", **arrays)
    assert cause in refusal("train", "--data", tmp_path / "a.npz", "--out", tmp_path / "run")


def test_a_square_matrix_from_matlab_is_ambiguous(tmp_path):
    io.savemat(tmp_path / "a.mat", {"X": COMPLEX[:, :30], "Y": NUMBERS})
    with pytest.raises(ParalimrError, match="two axes of X could count"):
        load_dataset(tmp_path / "a.mat")


@given(st.integers(0, 99), st.sampled_from([1, 2, 20]), st.sampled_from([None, 1, 20]))
def test_twenty_windows_a_class_give_some_to_every_part(seed, levels, per_class):
    dataset = make_dataset(np.zeros((60, 2, 32)), np.arange(60) // 20, np.arange(60) % levels)
    whole, chosen = (
        dataset.split_rows(dataset.classes, SplitSettings(seed, 0.05, 0.25, None, count))
        for count in (None, per_class)
    )
    assert sorted(np.concatenate(whole)) == list(range(60))
    for all_rows, rows in zip(whole, chosen, strict=True):
        assert set(dataset.labels[rows]) == {0, 1, 2}
        assert set(rows) <= set(all_rows)


def test_a_folder_of_recordings_for_each_class(tmp_path, monkeypatch):
    monkeypatch.setattr("paralimr_training.teaching.recorded.MIN_WINDOWS", 40)
    for name, sent in (("one", bpsk(4000, 10, 0.2)), ("two", fsk(2000, 20, 2, -0.2))):
        (tmp_path / name).mkdir()
        in_noise(sent).tofile(tmp_path / name / "a.cf32")
    dataset = load_dataset(tmp_path)
    assert (dataset.classes, dataset.tuned, set(dataset.parts)) == (("one", "two"), True, {0, 1, 2})
    levels = np.hypot(*dataset.read(np.arange(len(dataset))).swapaxes(0, 1))
    swings = levels.std(axis=1) / levels.mean(axis=1)
    assert np.median(swings[dataset.labels == 0]) > np.median(swings[dataset.labels == 1])


def test_one_changed_window_makes_another_dataset():
    windows, labels = np.zeros((3000, 2, 32), np.float32), np.arange(3000) % 2 * 2 - 1
    before = make_dataset(windows, labels).fingerprint
    windows[1, 0, 0] = 1
    assert make_dataset(windows, labels).fingerprint != before
