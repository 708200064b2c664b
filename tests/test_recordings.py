"""Recordings as their writers really leave them."""

import bz2
import gzip
import io
import json
import lzma
import struct
import subprocess
import sys
import time
import zipfile
import zlib

import numpy as np
import pmt
import pytest
import soundfile
from gnuradio import blocks, gr
from hypothesis import given
from hypothesis import strategies as st

from flowgraphs import tag
from paralimr.recordings import open_recording
from paralimr.recordings.recording import Capture
from recordings import (
    EXPECTED,
    PARTS,
    SAMPLES,
    chunk,
    encoded,
    samples_in,
    signals,
    wav_bytes,
    write_sigmf,
)
from support import bpsk, in_noise, noise

CI16 = encoded("ci16_le")
AS_READ = (np.frombuffer(CI16, "<i2") / np.float32(32768)).view(np.complex64)
NOON = 1_704_110_400  # 2024-01-01 12:00 UTC
TRAILER = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"a title\0"))


@given(st.integers(0, len(CI16)) | st.sampled_from([0, 2**31 - 1, 2**32 - 1]))
def test_a_wav_is_read_whole_whatever_length_it_states(tmp_path, stated):
    (path := tmp_path / "a.wav").write_bytes(wav_bytes(chunk(b"data", CI16, stated)))
    assert np.array_equal(samples_in(path), AS_READ)


@pytest.mark.parametrize(
    "trailer", [TRAILER, chunk(b"odd ", b"abc") + b"\0" + TRAILER, b"TAG" + b"\xff" * 125]
)
def test_what_follows_a_wavs_samples_is_not_read_as_samples(tmp_path, trailer):
    (path := tmp_path / "a.wav").write_bytes(wav_bytes(chunk(b"data", CI16) + trailer))
    assert np.array_equal(samples_in(path), AS_READ)


@pytest.mark.parametrize("trailer", [b"", TRAILER])
def test_a_wav_whose_length_wrapped_at_4_gib(tmp_path, trailer):
    with (path := tmp_path / "a.wav").open("wb") as file:
        file.write(wav_bytes(chunk(b"data", b"", len(CI16))))
        file.seek(1 << 32, 1)
        file.write(CI16 + trailer)
    recording, count = open_recording(path), 0
    for last in recording.read():
        count += len(last) // 4
    assert count == recording.sample_count == (1 << 30) + len(SAMPLES)
    assert last == CI16


@pytest.mark.parametrize("cut", [0, 1, 100, 2050, 2060])
def test_a_kiwisdr_wav_even_if_its_recorder_was_killed(tmp_path, cut):
    parts = [CI16[at : at + 2048] for at in range(0, 100 * 2048, 2048)]
    content = wav_bytes(b"".join(chunk(b"kiwi", bytes(10)) + chunk(b"data", p) for p in parts))
    path = tmp_path / "20240101T120000Z_7074000_iq.wav"
    path.write_bytes(content[: len(content) - cut])
    assert np.array_equal(samples_in(path), AS_READ[: (100 * 2048 - min(cut, 2048)) // 4])
    assert open_recording(path).captures == (Capture(0, 7.074e6, NOON),)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [("RF64", "PCM_16"), ("WAVEX", "PCM_24"), ("WAV", "DOUBLE"), ("W64", "FLOAT"), ("FLAC", None)],
)
def test_other_sound_files(tmp_path, container, subtype):
    frames = PARTS.reshape(-1, 2).clip(-1, 0.99)
    soundfile.write(tmp_path / "a.bin", frames, 100_000, subtype, format=container)
    assert np.abs(samples_in(tmp_path / "a.bin").view(np.float32) - frames.ravel()).max() < 1e-4


def test_panned_audio_with_a_sound_cards_noise_is_audio_and_centred_bpsk_is_not(tmp_path):
    hiss = 0.02 * noise(48_000).view(np.float32).reshape(-1, 2) + 0.2
    for offset, is_audio in ((0.05, True), (0, False)):
        one = bpsk(1200, 40, offset).real / 4
        soundfile.write(tmp_path / "a.wav", one[:, None] * [0.5, 0.8] + hiss, 48_000)
        assert open_recording(tmp_path / "a.wav").datatype.is_real == is_audio


@pytest.mark.parametrize(
    "auxi",
    [
        struct.pack("<8H16xI128x", 2024, 1, 1, 1, 12, 0, 0, 0, 145_000_000),
        f'<Definition RadioCenterFreq="145000000" UTCSeconds="{NOON}"/>'.encode("utf-16-le"),
    ],
)
def test_auxi_gives_the_centre_and_time(tmp_path, command, auxi):
    (path := tmp_path / "a.wav").write_bytes(wav_bytes(chunk(b"auxi", auxi) + chunk(b"data", CI16)))
    output = command("classify", path, "--json", "--band", "145.005M:145.04M")
    assert signals(output) == [("BPSK", 145.02e6)]
    assert json.loads(output.splitlines()[0])["time"] == NOON


@pytest.fixture
def two_hours_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EET-2")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("name", "frequency", "seconds"),
    [
        ("SDRSharp_20240101_120000Z_145000000Hz_IQ.wav", 145e6, NOON),
        ("SDRSharp_20240101_120000Z_145000kHz_IQ.wav", 145e6, NOON),
        ("SDRSharp_20240101_120000Z_145000000Hz_AF.wav", None, NOON),
        ("12-00-00_145000000Hz.wav", 145e6, None),
        ("HDSDR_20240101_120000Z_7100kHz_RF.wav", 7.1e6, NOON),
        ("SDRuno_20240101_120000Z_1125kHz.WAV", 1.125e6, NOON),
        ("SDRconnect_IQ_20240101_140000_88500000HZ.wav", 88.5e6, NOON),
        ("baseband_145000000Hz_14-00-00_01-01-2024.wav", 145e6, NOON),
        ("audio_145000000Hz_14-00-00_01-01-2024.wav", None, NOON),
        ("2024-01-01_12-00-00_100000SPS_137100000Hz.cs16", 137.1e6, NOON),
        ("2024-01-01_12-00-00-250_100000SPS_137100000Hz.s16", 137.1e6, NOON + 0.25),
        ("name-f4.339200e+08-s1.000000e+05-t20240101140000.ci16", 433.92e6, NOON),
        ("SDRuno_20241399_120000Z_1125kHz.wav", 1.125e6, None),
    ],
)
def test_recorders_names(tmp_path, two_hours_east, name, frequency, seconds):
    is_wav = name.lower().endswith("wav")
    (tmp_path / name).write_bytes(wav_bytes(chunk(b"data", CI16)) if is_wav else CI16)
    recording = open_recording(tmp_path / name)
    assert recording.captures == (Capture(0, frequency, seconds),)
    assert (recording.sample_rate, recording.sample_count) == (1e5, len(SAMPLES))


def test_a_portapacks_notes_and_the_frequency_option(tmp_path, command):
    (path := tmp_path / "BBD_0001.C16").write_bytes(CI16)
    (tmp_path / "BBD_0001.TXT").write_bytes(b"center_frequency=9000000\r\nsample_rate=100000\r\n")
    assert signals(command("classify", path, "--json"))[0] == ("BPSK", 9.02e6)
    assert signals(command("classify", path, "--json", "--frequency", "7M"))[0] == ("BPSK", 7.02e6)


@pytest.mark.parametrize(("bits", "stamp"), [(16, NOON), (24, 1000 * NOON)])
def test_sdriq(tmp_path, command, bits, stamp):
    header = struct.pack("<IQQII", 100_000, 10_489_000_000, stamp, bits, 0)
    content = CI16 if bits == 16 else (PARTS * 2**22).astype("<i4").tobytes()
    (path := tmp_path / "a.sdriq").write_bytes(
        header + struct.pack("<I", zlib.crc32(header)) + content
    )
    assert signals(command("classify", path, "--json"))[0] == ("BPSK", 10_489.02e6)
    recording = open_recording(path)
    assert (recording.captures[0].time, recording.sample_count) == (NOON, len(SAMPLES))


@pytest.mark.parametrize("is_detached", [False, True])
@pytest.mark.parametrize("was_killed", [False, True])
def test_file_meta_sink(tmp_path, is_detached, was_killed):
    path, graph = tmp_path / "a.dat", gr.top_block()
    sink = blocks.file_meta_sink(
        8, str(path), 1e5, detached_header=is_detached, max_segment_size=20_000
    )
    tags = [tag(0, "rx_time", (NOON, 0.5)), tag(0, "rx_freq", 1e6), tag(50_000, "rx_freq", 2e6)]
    tags[0].value = pmt.make_tuple(pmt.from_uint64(NOON), pmt.from_double(0.5))
    graph.connect(blocks.vector_source_c(SAMPLES, tags=tags), sink)
    graph.run()
    sink.close()
    headers = tmp_path / "a.dat.hdr" if is_detached else path
    if was_killed:
        content = headers.read_bytes()
        at = content.rindex(b"\x05bytes\x0b") + 7
        headers.write_bytes(content[:at] + bytes(8) + content[at + 8 :])
    for name in (path, headers):
        recording = open_recording(name)
        assert np.array_equal(samples_in(name), SAMPLES)
        assert recording.sample_rate == 1e5
        assert recording.captures == (Capture(0, 1e6, NOON + 0.5), Capture(50_000, 2e6))


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("g_0M_100k.ci16.gz", gzip.compress),
        ("G_0M_100K.CI16.XZ", lzma.compress),
        ("g_0M_100k.ci16.bz2", bz2.compress),
        ("g_0M_100k.ci16.lzma", lambda content: lzma.compress(content, lzma.FORMAT_ALONE)),
        ("g_0M_100k.cs16", gzip.compress),
        ("unpacked by a browser_0M_100k.ci16.gz", bytes),
        ("g_0M_100k.wav.gz", lambda content: gzip.compress(wav_bytes(chunk(b"data", content)))),
    ],
)
def test_a_compressed_file_gives_the_same_table(tmp_path, command, name, pack):
    (plain := tmp_path / "plain_0M_100k.ci16").write_bytes(CI16)
    (tmp_path / name).write_bytes(pack(CI16))
    assert command("classify", tmp_path / name) == command("classify", plain)


def test_a_compressed_file_that_is_cut_short_says_so(tmp_path, refusal):
    (tmp_path / "a.ci16.gz").write_bytes(gzip.compress(CI16)[:-999])
    assert "cut short" in refusal("classify", tmp_path / "a.ci16.gz")


def test_a_pipe_is_unpacked_too_and_a_header_there_is_refused():
    def piped(content):
        options = ["--format", "ci16", "--rate", "100k", "--json"]
        command = [sys.executable, "-m", "paralimr_cli", "classify", "-", *options]
        return subprocess.run(command, input=content, capture_output=True)

    assert signals(piped(lzma.compress(CI16)).stdout) == EXPECTED
    assert b"is a WAV file" in piped(wav_bytes(chunk(b"data", CI16))).stderr


def saved_by(save):
    save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (json.dumps({"global": {"core:author": "é"}}, ensure_ascii=False).encode(), "JSON"),
        ("0.1,0.2,é\r\n".encode() * 99, "text"),
        (saved_by(lambda file: np.save(file, SAMPLES)), "NumPy"),
        (saved_by(lambda file: zipfile.ZipFile(file, "w").writestr("a.cu8", CI16)), "zip"),
        (gzip.compress(gzip.compress(CI16)), "packed twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_format_is_advised_or_obeyed_for_what_is_not_samples(tmp_path, refusal, content, kind):
    (tmp_path / "a.dat").write_bytes(content)
    for options in ([], ["--format", "cu8"]):
        line = refusal("classify", tmp_path / "a.dat", *options)
        assert (kind in line, "--format" in line) == (True, False)


def test_quiet_8_bit_samples_are_not_taken_for_text(tmp_path):
    np.random.default_rng(0).integers(123, 127, 4000).astype("u1").tofile(tmp_path / "a.cu8")
    assert len(samples_in(tmp_path / "a.cu8")) == 2000


def test_sigmf_in_capitals_or_compressed(tmp_path):
    write_sigmf(tmp_path / "a", PARTS.tobytes())
    (tmp_path / "a.sigmf-meta").rename(tmp_path / "A.SIGMF-META")
    data = (tmp_path / "a.sigmf-data").rename(tmp_path / "A.SIGMF-DATA")
    for name in ("A.SIGMF-META", "A.SIGMF-DATA", "A"):
        assert np.array_equal(samples_in(tmp_path / name), SAMPLES)
    data.with_name("A.sigmf-data.gz").write_bytes(gzip.compress(data.read_bytes()))
    data.unlink()
    assert np.array_equal(samples_in(tmp_path / "A.SIGMF-META"), SAMPLES)


def test_equivalent_captures_are_one(tmp_path, command):
    content = in_noise(bpsk(500, 200, 0.1), level=1).tobytes()
    captures = [
        {"core:sample_start": at, "core:frequency": 1e8, "core:global_index": at + 7}
        | {"core:datetime": f"2024-01-01T12:00:{at / 1e5:06.3f}Z"}
        for at in range(0, 100_000, 4096)
    ]
    one, many = (
        command("classify", write_sigmf(tmp_path / "a", content, captures=chosen), "--json")
        for chosen in (captures[:1], captures)
    )
    assert many == one
    assert signals(one) == [("BPSK", 100.01e6)]


def test_a_capture_inherits_no_frequency_and_a_gap_parts_two(tmp_path, command):
    captures = [
        {"core:frequency": 1e6, "core:global_index": 0},
        {"core:sample_start": 28_000, "core:frequency": 1e6, "core:global_index": 99_000},
        {"core:sample_start": 50_000},
    ]
    path = write_sigmf(tmp_path / "a", PARTS.tobytes(), captures=captures)
    output = command("classify", path, "--json")
    assert signals(output) == [("BPSK", 1.02e6), ("2FSK", -10e3)]
    assert 28_000 in [json.loads(line)["sample_start"] for line in output.splitlines()]


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-01-01T13:00:00.5+0100",
        "2024-01-01T06:30:00.500-05:30",
        "2024-01-01 14:00:00,5+02",
        "2024-01-01T12:00:00.5+00:00Z",
        "20240101t120000.500000000z",
    ],
)
def test_times_as_people_write_them(tmp_path, stamp):
    path = write_sigmf(tmp_path / "a", bytes(80), captures=[{"core:datetime": stamp}])
    assert open_recording(path).captures[0].time == NOON + 0.5


def test_a_time_that_cannot_be_read_is_named(tmp_path, caplog):
    open_recording(write_sigmf(tmp_path / "a", bytes(80), captures=[{"core:datetime": "1/2/24"}]))
    assert "'1/2/24' is not" in caplog.text


def test_a_file_meta_sink_of_vectors_is_one_capture(tmp_path):
    graph, sink = (
        gr.top_block(),
        blocks.file_meta_sink(800, str(tmp_path / "a"), 1e5, max_segment_size=200),
    )
    graph.connect(blocks.vector_source_c(SAMPLES, vlen=100), sink)
    graph.run()
    sink.close()
    assert len(open_recording(tmp_path / "a").captures) == 1
    assert np.array_equal(samples_in(tmp_path / "a"), SAMPLES)
