"""SigMF: a pair of files or an archive. The `sigmf` package would hash or load the whole data."""

import json
import math
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path, PurePosixPath
from typing import IO, Any

from paralimr.errors import ParalimrError, first_line
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.recording import Capture, Recording, read_blocks

META, DATA = ".sigmf-meta", ".sigmf-data"
ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")
MAX_METADATA_BYTES = 256 << 20

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


def is_sigmf(path: Path) -> bool:
    """By its ending, or by being the name that a pair shares."""
    if path.name.endswith((META, DATA, *ARCHIVES)):
        return True
    return not path.exists() and Path(f"{path}{META}").exists()


def open_sigmf(path: Path) -> Recording:
    try:
        if path.name.endswith(ARCHIVES) and not Path(f"{path}-meta").exists():
            return _open_archive(path)
        return _open_pair(path)
    except KeyError as error:
        raise ParalimrError(f"the SigMF metadata of {path} lacks {error}") from None
    except (ParalimrError, OSError):
        raise
    except Exception as error:  # JSON of any shape, or an archive damaged anywhere
        raise ParalimrError(f"{path} is not readable SigMF: {first_line(error)}") from None


def _open_pair(path: Path) -> Recording:
    base = re.sub(r"\.sigmf(-meta|-data)?$", "", str(path))
    meta_file = Path(base + META)
    if not meta_file.is_file():
        raise ParalimrError(f"SigMF metadata {meta_file} not found")
    with meta_file.open("rb") as file:
        metadata = _parse(file, meta_file.stat().st_size)
    named = metadata["global"].get("core:dataset")
    data_file = meta_file.with_name(Path(named).name) if named else Path(base + DATA)
    if not data_file.is_file():
        raise ParalimrError(f"SigMF data {data_file} not found")
    recording = _describe(path, metadata, lambda: data_file.open("rb"), data_file.stat().st_size)
    return replace(recording, data_file=data_file, metadata_file=meta_file)


def _open_archive(path: Path) -> Recording:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            sizes = {entry.filename: entry.file_size for entry in zipped.infolist()}
    else:
        with tarfile.open(path) as packed:
            sizes = {member.name: member.size for member in packed if member.isfile()}
    metas = [n for n in sizes if n.endswith(META) and not PurePosixPath(n).name.startswith("._")]
    if len(metas) != 1:
        raise ParalimrError(f"{path} holds {len(metas)} recordings; unpack it and name one")
    data_name = metas[0].removesuffix(META) + DATA
    if data_name not in sizes:
        raise ParalimrError(f"{path} holds no {data_name}")
    with _member(path, metas[0]) as file:
        metadata = _parse(file, sizes[metas[0]])
    return _describe(path, metadata, lambda: _member(path, data_name), sizes[data_name])


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as zipped, zipped.open(name) as file:
                yield file
        else:
            with tarfile.open(path) as packed:
                unpacked = packed.extractfile(name)
                assert unpacked is not None
                yield unpacked
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise ParalimrError(f"{path} is damaged: {first_line(error)}") from None


def _parse(file: IO[bytes], size: int) -> dict[str, Any]:
    if size > MAX_METADATA_BYTES:
        raise ValueError(f"its metadata is over the limit of {MAX_METADATA_BYTES >> 20} MiB")
    return dict(json.loads(file.read(size)))


def _describe(path: Path, metadata: dict[str, Any], opener: Opener, size: int) -> Recording:
    common = metadata["global"]
    datatype = Datatype(common["core:datatype"])
    if (channels := common.get("core:num_channels", 1)) != 1:
        raise ParalimrError(f"{path} has {channels} channels, and only one can be classified")
    segments = sorted(metadata.get("captures") or [], key=_start)
    offset = int(common.get("core:offset", 0))
    # By the standard, indices count from the offset; some writers count from zero all the same.
    first_index = offset if all(_start(segment) >= offset for segment in segments) else 0
    captures = [
        Capture(
            _start(segment) - first_index,
            _number(segment, "core:frequency"),
            _seconds(segment.get("core:datetime")),
        )
        for segment in segments
    ]
    headers = [int(segment.get("core:header_bytes", 0)) for segment in segments]
    if not captures or captures[0].start > 0:
        captures, headers = [Capture(), *captures], [0, *headers]
    rate, trailing = _number(common, "core:sample_rate") or 0, common.get("core:trailing_bytes", 0)
    if min(rate, trailing, *headers, captures[0].start) < 0:
        raise ValueError("it holds a negative sample rate, index or size")
    count = max(0, size - sum(headers) - int(trailing)) // datatype.size

    def read() -> Iterator[bytes]:
        ends = [*(capture.start for capture in captures[1:]), count]
        with opener() as file:
            for capture, header, end in zip(captures, headers, ends, strict=True):
                file.seek(header, 1)
                yield from read_blocks(file, datatype, min(end, count) - capture.start)

    return Recording(
        name=str(path),
        datatype=datatype,
        read=read,
        sample_rate=rate,
        sample_count=count,
        captures=tuple(captures),
        metadata=metadata,
        first_index=first_index,
    )


def _start(segment: dict[str, Any]) -> int:
    return int(segment.get("core:sample_start", 0))


def _number(entries: dict[str, Any], key: str) -> float | None:
    if entries.get(key) is None:
        return None
    if not math.isfinite(number := float(entries[key])):
        raise ValueError(f"its {key} is not finite")
    return number


def _seconds(stamp: object) -> float | None:
    """Since 1970. Python 3.10's own parser takes neither "Z" nor nanoseconds."""
    parts = re.fullmatch(r"(.{19})(\.\d+)?(?:Z|([+-]\d\d:\d\d))?", str(stamp))
    try:
        moment = datetime.fromisoformat(parts[1] + (parts[3] or "")) if parts else None
    except ValueError:
        return None
    if moment is None or parts is None:
        return None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp() + float(parts[2] or 0)
