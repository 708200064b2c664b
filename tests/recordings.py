"""Writing recordings, and reading what `classify` says of them."""

import json
import struct

import numpy as np

from paralimr.recordings import open_recording
from support import two_bursts

SAMPLES = two_bursts() / 2
PARTS = SAMPLES.view(np.float32)


def signals(output):
    """Each label with its centre, once for each run of verdicts."""
    found = []
    for verdict in map(json.loads, output.splitlines()):
        entry = (
            verdict["label"],
            round(verdict.get("frequency", verdict.get("frequency_offset", 0)), -3),
        )
        if entry[0] != "noise" and entry not in found[-1:]:
            found.append(entry)
    return found


EXPECTED = [("BPSK", 20e3), ("2FSK", -10e3)]


def encoded(datatype):
    kind, bits = datatype[1], int(datatype[2:].partition("_")[0])
    dtype = np.dtype(f"{'>' if datatype.endswith('be') else '<'}{kind}{bits // 8}")
    if kind == "f":
        return PARTS.astype(dtype).tobytes()
    return (
        np.floor((PARTS.astype(float).clip(-1, 0.99) + (kind == "u")) * 2 ** (bits - 1))
        .astype(dtype)
        .tobytes()
    )


def write_sigmf(base, content, datatype="cf32_le", captures=({},), annotations=(), **extra):
    common = {"core:datatype": datatype, "core:version": "1.0.0", "core:sample_rate": 1e5}
    metadata = {
        "global": common | {f"core:{key}": value for key, value in extra.items()},
        "captures": [{"core:sample_start": 0} | capture for capture in captures],
        "annotations": list(annotations),
    }
    base.with_suffix(".sigmf-data").write_bytes(content)
    base.with_suffix(".sigmf-meta").write_text(json.dumps(metadata))
    return base.with_suffix(".sigmf-meta")


def samples_in(path):
    return np.concatenate([block for _, block in open_recording(path).stretches()])


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body


def wav_bytes(chunks, rate=100_000):
    """Stereo of 16 bits, with the outer length left at zero."""
    description = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, rate, 4 * rate, 4, 16))
    return chunk(b"RIFF", b"WAVE" + description + chunks, 0)
