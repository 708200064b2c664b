"""Headerless samples, whose format only a file's name can tell."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from paralimr.errors import ParalimrError
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.file_names import NamedSettings, settings_in
from paralimr.recordings.recording import BLOCK_SAMPLES, Capture, Recording
from paralimr.recordings.signatures import refuse_if_not_samples
from paralimr.recordings.stored import (
    HEAD_BYTES,
    Extent,
    StoredFile,
    read_extents,
    sibling,
    unpacked,
)

FORMATS = {
    **{name: f"{name}_le" for name in ("cf32", "cf64", "ci32", "ci16", "cu16")},
    **{name: name for name in ("ci8", "cu8")},
}
# URH counts the bits of I and Q together. Left out because tools disagree: .iq, .raw, .bin, .dat.
EXTENSIONS = {
    **dict.fromkeys((".cf32", ".fc32", ".cfile", ".complex"), "cf32"),
    **dict.fromkeys((".cf64", ".fc64"), "cf64"),
    **dict.fromkeys((".ci32", ".cs32", ".sc32"), "ci32"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16", ".c16", ".complex32s"), "ci16"),
    **dict.fromkeys((".ci8", ".cs8", ".sc8", ".c8", ".complex16s"), "ci8"),
    **dict.fromkeys((".cu8", ".complex16u"), "cu8"),
    **dict.fromkeys((".cu16", ".complex32u"), "cu16"),
}
PIPE_BLOCK_SAMPLES = 1 << 14


def open_raw(file: StoredFile, sample_format: str | None) -> Recording:
    named, suffix = settings_in(file.name.name), file.name.suffix.lower()
    if suffix in (".c16", ".c8"):
        named = _portapack_settings(file) or named
    implied = named.sample_format or EXTENSIONS.get(suffix)
    datatype = _datatype(str(file.path), sample_format or implied)

    def read() -> Iterator[bytes]:
        with file.open() as opened:
            yield from _blocks(opened, datatype, BLOCK_SAMPLES)

    def read_part(samples: range) -> Iterator[bytes]:
        extent = Extent(samples.start * datatype.size, len(samples) * datatype.size)
        return read_extents(file.open, [extent], datatype.size, BLOCK_SAMPLES)

    return Recording(
        name=str(file.path),
        datatype=datatype,
        read=read,
        read_part=None if file.is_packed else read_part,
        sample_rate=named.sample_rate,
        sample_count=None if file.is_packed else file.size // datatype.size,
        captures=(Capture(frequency=named.frequency, time=named.time),),
        data_file=None if file.is_packed else file.path,
    )


def open_stream(name: str, source: Callable[[], IO[bytes]], sample_format: str | None) -> Recording:
    datatype = _datatype(name, sample_format or EXTENSIONS.get(Path(name).suffix.lower()))

    def read() -> Iterator[bytes]:
        # Ctrl-C is how a live pipe ends, and what has been seen should still be reported.
        with (
            suppress(KeyboardInterrupt),
            source() as pipe,
            unpacked(pipe, cast(io.BufferedReader, pipe).peek(HEAD_BYTES), name) as plain,
        ):
            for number, block in enumerate(_blocks(plain, datatype, PIPE_BLOCK_SAMPLES)):
                if not number:
                    refuse_if_not_samples(name, block[:HEAD_BYTES])
                yield block

    return Recording(name=name, datatype=datatype, read=read, is_pipe=True)


def _blocks(file: IO[bytes], datatype: Datatype, count: int) -> Iterator[bytes]:
    """Half a sample at the end, from a killed recorder, is dropped."""
    while len(content := file.read(count * datatype.size)) >= datatype.size:
        yield content[: len(content) - len(content) % datatype.size]


def _datatype(name: str, sample_format: str | None) -> Datatype:
    if sample_format:
        return Datatype(FORMATS[sample_format])
    raise ParalimrError(
        f"the sample format of {name} is not known; give --format cf32 (GNU Radio, GQRX), "
        "cu8 (rtl_sdr), ci8 (hackrf_transfer) or ci16"
    )


def _portapack_settings(file: StoredFile) -> NamedSettings | None:
    """A PortaPack writes them in a text file of the same name."""
    if (notes := sibling(file.path, f"{file.name.stem}.TXT")) is None:
        return None
    numbers = dict(re.findall(rb"(\w+) *= *(\d+)", notes.read_bytes()))
    frequency, rate = (float(numbers.get(key, 0)) for key in (b"center_frequency", b"sample_rate"))
    return NamedSettings(frequency or None, rate)
