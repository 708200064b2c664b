"""SigMF: a pair of files or an archive. The `sigmf` package would hash or load the whole data."""

import json
import logging
import math
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import IO, Any

from paralimr.errors import ParalimrError, first_line
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.recording import Capture, Recording, recording_of_extents
from paralimr.recordings.stored import PACKED_SUFFIXES, Extent, Opener, StoredFile, sibling

META, DATA = ".sigmf-meta", ".sigmf-data"
MAX_METADATA_BYTES = 256 << 20
_ARCHIVE = re.compile(r"\.sigmf(\.tar)?(\.(gz|xz|bz2|zip))?$", re.IGNORECASE)
_ENDING = re.compile(r"\.sigmf(-(meta|data)(\.(gz|xz|bz2))?)?$", re.IGNORECASE)
_STAMP = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)[T ](\d\d):?(\d\d):?(\d\d)([.,]\d+)?"
    r" ?(?:([+-])(\d\d):?(\d\d)?)?(?:Z|UTC)?",
    re.IGNORECASE,
)


def is_sigmf(path: Path) -> bool:
    """By its ending, or by being the name that a pair shares."""
    if _ENDING.search(path.name) or _ARCHIVE.search(path.name):
        return True
    return not path.exists() and _part(path, META) is not None


def base_name(path: Path) -> str:
    """What both files of a pair begin with."""
    return _ENDING.sub("", path.name)


def _part(path: Path, ending: str) -> Path | None:
    return sibling(path, *(base_name(path) + ending + more for more in ("", *PACKED_SUFFIXES)))


def open_sigmf(path: Path) -> Recording:
    try:
        if _ARCHIVE.search(path.name) and not sibling(path, f"{path.name}-meta"):
            return _open_archive(path)
        return _open_pair(path)
    except KeyError as error:
        raise ParalimrError(f"the SigMF metadata of {path} lacks {error}") from None
    except (ParalimrError, OSError):
        raise
    except Exception as error:  # JSON of any shape, or an archive damaged anywhere
        raise ParalimrError(f"{path} is not readable SigMF: {first_line(error)}") from None


def _open_pair(path: Path) -> Recording:
    if (meta_file := _part(path, META)) is None:
        raise ParalimrError(f"SigMF metadata {path.with_name(base_name(path) + META)} not found")
    with (meta := StoredFile(meta_file)).open() as file:
        metadata = _parse(file)
    named = Path(metadata["global"].get("core:dataset") or "").name
    if (data_file := sibling(path, named) if named else _part(path, DATA)) is None:
        missing = path.with_name(named or base_name(path) + DATA)
        raise ParalimrError(f"SigMF data {missing} not found")
    data = StoredFile(data_file)
    return replace(
        _describe(path, metadata, data.open, data.size),
        data_file=None if data.is_packed else data_file,
        metadata_file=None if meta.is_packed else meta_file,
    )


def _open_archive(path: Path) -> Recording:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            sizes = {entry.filename: entry.file_size for entry in zipped.infolist()}
    else:
        with tarfile.open(path) as packed:
            sizes = {member.name: member.size for member in packed if member.isfile()}
    names = {name.lower(): name for name in sizes if not PurePosixPath(name).name.startswith("._")}
    metas = [name for name in names if name.endswith(META)]
    if len(metas) != 1:
        raise ParalimrError(f"{path} holds {len(metas)} recordings; unpack it and name one")
    if (data_name := names.get(metas[0].removesuffix(META) + DATA)) is None:
        raise ParalimrError(f"{path} holds no {metas[0].removesuffix(META)}{DATA}")
    with _member(path, names[metas[0]]) as file:
        metadata = _parse(file)
    return _describe(path, metadata, lambda: _member(path, data_name), sizes[data_name])


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as zipped, zipped.open(name) as file:
                yield file
        else:
            with tarfile.open(path) as packed:
                unpacked = packed.extractfile(name)
                assert unpacked is not None
                yield unpacked
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, LZMAError, zlib.error) as error:
        raise ParalimrError(f"{path} is damaged: {first_line(error)}") from None


def _parse(file: IO[bytes]) -> dict[str, Any]:
    if file.seek(0, os.SEEK_END) > MAX_METADATA_BYTES:
        raise ValueError(f"its metadata is over the limit of {MAX_METADATA_BYTES >> 20} MiB")
    file.seek(0)
    return dict(json.load(file))


def _describe(path: Path, metadata: dict[str, Any], opener: Opener, size: int) -> Recording:
    common = metadata["global"]
    datatype = Datatype(common["core:datatype"])
    if (channels := common.get("core:num_channels", 1)) != 1:
        raise ParalimrError(f"{path} has {channels} channels, and only one can be classified")
    segments = sorted(metadata.get("captures") or [], key=_start)
    offset = int(common.get("core:offset", 0))
    # By the standard, indices count from the offset; some writers count from zero all the same.
    first_index = offset if all(_start(segment) >= offset for segment in segments) else 0
    captures, lost, unread = [], 0, None
    for segment in segments:
        start, stamp = _start(segment) - first_index, segment.get("core:datetime")
        lost, lost_before = int(segment.get("core:global_index", start + lost)) - start, lost
        time = _seconds(stamp)
        unread = stamp if stamp and time is None else unread
        captures.append(
            Capture(start, _number(segment, "core:frequency"), time, lost != lost_before)
        )
    if unread:
        logging.getLogger("paralimr").warning("%s: %r is not an ISO 8601 time", path, unread)
    headers = [int(segment.get("core:header_bytes", 0)) for segment in segments]
    if not captures or captures[0].start > 0:
        captures, headers = [Capture(), *captures], [0, *headers]
    rate, trailing = _number(common, "core:sample_rate") or 0, common.get("core:trailing_bytes", 0)
    if min(rate, trailing, *headers, captures[0].start) < 0:
        raise ValueError("it holds a negative sample rate, index or size")
    count = max(0, size - sum(headers) - int(trailing)) // datatype.size
    extents, position = [], 0
    ends = [*(capture.start for capture in captures[1:]), count]
    for capture, header, end in zip(captures, headers, ends, strict=True):
        length = max(0, min(end, count) - capture.start) * datatype.size
        extents.append(Extent(min(position + header, size), length))
        position += header + length
    recording = recording_of_extents(str(path), opener, extents, datatype, rate, captures)
    return replace(recording, metadata=metadata, first_index=first_index)


def _start(segment: dict[str, Any]) -> int:
    return int(segment.get("core:sample_start", 0))


def _number(entries: dict[str, Any], key: str) -> float | None:
    if entries.get(key) is None:
        return None
    if not math.isfinite(number := float(entries[key])):
        raise ValueError(f"its {key} is not finite")
    return number


def _seconds(stamp: object) -> float | None:
    """Since 1970. Python 3.10's own parser takes neither "Z", "+0100" nor nanoseconds."""
    if (parts := _STAMP.fullmatch(str(stamp).strip())) is None:
        return None
    *moment, fraction, sign, hours, minutes = parts.groups("0")
    ahead = timedelta(hours=int(hours), minutes=int(minutes)) * (-1 if sign == "-" else 1)
    try:
        year, month, day, hour, minute, second = map(int, moment)
        whole = datetime(year, month, day, hour, minute, second, tzinfo=timezone(ahead))
    except ValueError:
        return None
    return whole.timestamp() + float(fraction.replace(",", "."))
