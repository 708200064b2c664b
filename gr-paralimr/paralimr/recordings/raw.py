"""Headerless samples, whose format only a file's name can tell."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from paralimr.errors import ParalimrError
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.recording import Capture, Recording, read_blocks
from paralimr.units import parse_hertz

FORMATS = {"cf32": "cf32_le", "ci16": "ci16_le", "ci8": "ci8", "cu8": "cu8"}
# URH counts the bits of I and Q together. Left out because tools disagree: .iq, .raw, .bin, .dat.
EXTENSIONS = {
    **dict.fromkeys((".cf32", ".fc32", ".cfile", ".complex"), "cf32_le"),
    **dict.fromkeys((".ci16", ".cs16", ".sc16", ".complex32s"), "ci16_le"),
    **dict.fromkeys((".ci8", ".cs8", ".sc8", ".complex16s"), "ci8"),
    **dict.fromkeys((".cu8", ".complex16u"), "cu8"),
    **dict.fromkeys((".cu16", ".complex32u"), "cu16_le"),
}
PIPE_BLOCK_SAMPLES = 1 << 14

_GQRX_NAME = re.compile(r"gqrx_\d{8}_\d{6}_(?P<frequency>\d+)_(?P<rate>\d+)_fc\.raw$")
_RTL_433_NAME = re.compile(r"_(?P<frequency>\d+(\.\d+)?M)_(?P<rate>\d+(\.\d+)?k)\.\w+$")
_URH_NAME = re.compile(r"-(?P<frequency>\d+(_\d+)?[KMG]?)Hz-(?P<rate>\d+(_\d+)?[KMG]?)Sps")


def open_raw(path: Path, sample_format: str | None) -> Recording:
    implied = "cf32_le" if _GQRX_NAME.search(path.name) else EXTENSIONS.get(path.suffix.lower())
    datatype = _datatype(str(path), sample_format, implied)

    def read() -> Iterator[bytes]:
        with path.open("rb") as file:
            yield from read_blocks(file, datatype)

    frequency, rate = _settings_in_name(path.name)
    return Recording(
        name=str(path),
        datatype=datatype,
        read=read,
        sample_rate=rate,
        sample_count=path.stat().st_size // datatype.size,
        captures=(Capture(frequency=frequency),),
        data_file=path,
    )


def open_stream(name: str, source: Callable[[], IO[bytes]], sample_format: str | None) -> Recording:
    datatype = _datatype(name, sample_format, EXTENSIONS.get(Path(name).suffix.lower()))

    def read() -> Iterator[bytes]:
        # Ctrl-C is how a live pipe ends, and what has been seen should still be reported.
        with suppress(KeyboardInterrupt), source() as file:
            yield from read_blocks(file, datatype, block=PIPE_BLOCK_SAMPLES)

    return Recording(name=name, datatype=datatype, read=read)


def _datatype(name: str, sample_format: str | None, implied: str | None) -> Datatype:
    if sample_format:
        return Datatype(FORMATS[sample_format])
    if implied:
        return Datatype(implied)
    raise ParalimrError(
        f"the sample format of {name} is not known; give --format cf32 (GNU Radio, GQRX), "
        "cu8 (rtl_sdr), ci8 (hackrf_transfer) or ci16"
    )


def _settings_in_name(name: str) -> tuple[float | None, float]:
    """The centre frequency and sample rate, where a recorder's own naming scheme gives them."""
    for scheme in (_GQRX_NAME, _RTL_433_NAME, _URH_NAME):
        if found := scheme.search(name):
            frequency, rate = (
                parse_hertz(found[key].replace("_", ".")) for key in scheme.groupindex
            )
            return frequency, rate
    return None, 0
