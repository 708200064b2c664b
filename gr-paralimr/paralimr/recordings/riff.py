"""The chunks of a WAV file, as recorders really leave them.

A recorder that is killed leaves its length stale or zero, and one that passes 4 GiB lets it wrap.
So a length is believed only if the file ends there, or goes on with another chunk.
"""

import re
import struct
from typing import IO, NamedTuple

from paralimr.recordings.stored import Extent

WRAP = 1 << 32
MAX_DESCRIPTION_BYTES = 1 << 16
_DESCRIPTIONS = (b"fmt ", b"auxi", b"ds64")
_MAY_BE_CUT_SHORT = (b"data", b"kiwi", b"LIST", b"auxi", b"id3 ", b"ID3 ")
MAX_TRAILERS = 64
"""Chunks of unknown kinds after the samples."""


class Chunks(NamedTuple):
    descriptions: dict[bytes, bytes]
    data: list[Extent]
    """KiwiSDR writes a data chunk after each time stamp."""


def read_chunks(file: IO[bytes], size: int) -> Chunks:
    chunks, position = Chunks({}, []), 12
    while position + 8 <= size:
        name, length = _header_at(file, position)
        start = position + 8
        if name == b"data":
            if length == WRAP - 1 and len(sizes := chunks.descriptions.get(b"ds64", b"")) >= 16:
                length = struct.unpack_from("<8xQ", sizes)[0]
            length = _true_length(file, start, length, size)
            chunks.data.append(Extent(start, length))
        elif name in _DESCRIPTIONS:
            chunks.descriptions[name] = file.read(min(length, MAX_DESCRIPTION_BYTES))
        elif not _is_name(name):
            break
        position = _after(file, start + length, size)
    return chunks


def _header_at(file: IO[bytes], position: int) -> tuple[bytes, int]:
    file.seek(position)
    name, length = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
    return name, length


def _is_name(name: bytes) -> bool:
    return re.fullmatch(rb"[ -~]{4}", name) is not None


def _after(file: IO[bytes], end: int, size: int) -> int:
    """A chunk of odd length should be followed by a zero, which some writers leave out."""
    if end % 2 == 0 or end >= size:
        return end
    file.seek(end)
    return end + (file.read(1) == b"\0")


def _true_length(file: IO[bytes], start: int, stated: int, size: int) -> int:
    for length in range(stated, size - start + 1, WRAP):
        if _is_boundary(file, start + length, size):
            return length
    return size - start


def _is_boundary(file: IO[bytes], end: int, size: int) -> bool:
    for _ in range(MAX_TRAILERS):
        position = _after(file, end, size)
        if position >= size:
            return position == size
        name, length = _header_at(file, position)
        is_id3_tag = re.match(rb"ID3[\x02-\x04]", name) or (name[:3], size - position) == (
            b"TAG",
            128,
        )
        if name in _MAY_BE_CUT_SHORT or is_id3_tag:
            return True
        if not _is_name(name):
            return False
        end = position + 8 + length
    return False
