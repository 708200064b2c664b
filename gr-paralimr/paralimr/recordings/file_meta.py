"""What GNU Radio's file_meta_sink writes: segments with PMT headers, inline or in NAME.hdr."""

import math
import re
from collections.abc import Iterator
from typing import Any

from paralimr.errors import ParalimrError, first_line
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.recording import Capture, Recording, recording_of_extents
from paralimr.recordings.stored import Extent, StoredFile, sibling
from paralimr.remote.pmt_codec import Reader
from paralimr.stream import announcement_of

HEADER_BYTES = 149
MAX_EXTRA_BYTES = 1 << 20
TIME_PRECISION_SECONDS = 1e-5
_START = rb"[\x07\x09]\x07\x02\x00\x04strt"
_PART_OF_TYPE = {0: "i8", 1: "i16_le", 2: "i32_le", 3: "i32_le", 5: "f32_le", 6: "f64_le"}


def is_file_meta(file: StoredFile) -> bool:
    return _header_file(file) is not None


def open_file_meta(file: StoredFile, stated_rate: float | None) -> Recording:
    headers = _header_file(file)
    assert headers is not None
    is_inline = headers is file
    if is_inline and file.name.suffix.lower() == ".hdr":
        if (data := sibling(file.path, file.name.stem)) is None:
            raise ParalimrError(f"{file.path} is only a header, and {file.name.stem} is not found")
        file, is_inline = StoredFile(data), False
    try:
        return _described(file, list(_segments(headers, file.size, is_inline)), stated_rate)
    except (KeyError, TypeError, ValueError) as error:
        raise ParalimrError(
            f"{headers.path} has a damaged file_meta_sink header: {first_line(error)}"
        ) from None


def _header_file(file: StoredFile) -> StoredFile | None:
    if re.match(_START, file.head):
        return file
    names = (file.path.with_name(f"{file.name}.{ending}") for ending in ("hdr", "HDR"))
    headers = next((StoredFile(name) for name in names if name.is_file()), None)
    return headers if headers and re.match(_START, headers.head) else None


def _segments(
    headers: StoredFile, data_size: int, is_inline: bool
) -> Iterator[tuple[dict[str, Any], Extent]]:
    position = 0
    with headers.open() as opened:
        while len(fixed := opened.read(HEADER_BYTES)) == HEADER_BYTES:
            header = Reader(fixed).dictionary()
            if not 0 <= (extra_bytes := header["strt"] - HEADER_BYTES) <= MAX_EXTRA_BYTES:
                raise ValueError("its length is out of range")
            if len(extra := opened.read(extra_bytes)) < extra_bytes:
                return
            header = (Reader(extra).dictionary() if extra else {}) | header
            position += header["strt"] * is_inline
            length, left = int(header["bytes"]), data_size - position
            if not length:
                # A segment's length is filled in when it ends, which a killed flowgraph never does.
                place = opened.tell()
                if not re.match(_START, opened.read(HEADER_BYTES)):
                    length = left
                opened.seek(place)
            length = max(0, min(length, left))
            yield header, Extent(position, length)
            position += length
            if is_inline:
                opened.seek(position)


def _described(
    file: StoredFile, segments: list[tuple[dict[str, Any], Extent]], stated_rate: float | None
) -> Recording:
    segments = [(header, extent) for header, extent in segments if extent.length]
    if not segments:
        raise ParalimrError(f"{file.path} holds no samples")
    first = segments[0][0]
    datatype = Datatype(("c" if first["cplx"] else "r") + _PART_OF_TYPE[first["type"]])
    captures, rates, start, derived = [], set(), 0, list[float]()
    for header, extent in segments:
        said, count = announcement_of(header.items()), extent.length // datatype.size
        time, rate = said.get("time", 0), said.get("sample_rate", 0)
        # The sink works out most times itself, and stops its clock over a segment that a tag ends.
        is_news = all(abs(time - each) > TIME_PRECISION_SECONDS for each in derived)
        captures.append(Capture(start, said.get("frequency"), time if is_news else None))
        rates.add(rate)
        items = extent.length // max(1, header["size"])  # it counts a vector as one sample
        start, derived = start + count, [time, time + items / (rate or math.inf)]
    if len(rates) > 1 and not stated_rate:
        raise ParalimrError(
            f"the sample rate changes within {file.path}; play it through a File Meta Source, "
            "or give --rate if only a stale tag says so"
        )
    extents = [extent for _, extent in segments]
    return recording_of_extents(str(file.path), file.open, extents, datatype, max(rates), captures)
