"""SDRangel's .sdriq: a header of 32 bytes, then integer samples."""

import struct
import zlib

from paralimr.errors import ParalimrError
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.recording import Capture, Recording, recording_of_extents
from paralimr.recordings.stored import Extent, StoredFile

_HEADER = struct.Struct("<IQQI4xI")
_DATATYPES = {16: "ci16_le", 24: "ci32_le"}
LATEST_SECONDS = 1e11
"""Early versions count seconds, and later ones milliseconds, which are beyond this."""


def is_sdriq(file: StoredFile) -> bool:
    return file.name.suffix.lower() == ".sdriq" or _has_header(file)


def open_sdriq(file: StoredFile) -> Recording:
    if not _has_header(file):
        raise ParalimrError(
            f"the header of {file.path} fails its checksum; SDRangel's rescuesdriq mends that"
        )
    rate, frequency, stamp, bits, _ = _HEADER.unpack_from(file.head)
    time = stamp / 1000 if stamp > LATEST_SECONDS else stamp
    return recording_of_extents(
        str(file.path),
        file.open,
        [Extent(_HEADER.size, file.size - _HEADER.size)],
        Datatype(_DATATYPES[bits]),
        rate,
        [Capture(0, float(frequency) or None, time or None)],
    )


def _has_header(file: StoredFile) -> bool:
    *_, bits, checksum = _HEADER.unpack_from(file.head.ljust(_HEADER.size))
    return bits in _DATATYPES and checksum == zlib.crc32(file.head[: _HEADER.size - 4])
