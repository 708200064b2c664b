"""The bytes of a file, whether or not it is compressed."""

import bisect
import bz2
import gzip
import itertools
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from paralimr.errors import ParalimrError, first_line

HEAD_BYTES = 512
"""Enough to tell what a file is."""
PACKED_SUFFIXES = (".gz", ".xz", ".lzma", ".bz2")
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b\x08[\x00-\x1f]": gzip.open,
    rb"\xfd7zXZ\x00|\x5d\x00\x00[\x00-\xff]{2}\xff{8}": lzma.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
}

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Extent(NamedTuple):
    """A run of samples in a file, in bytes."""

    start: int
    length: int


class StoredFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        is_named_packed = path.suffix.lower() in PACKED_SUFFIXES
        self.name = Path(path.stem if is_named_packed else path.name)
        """As it was before it was compressed."""
        with path.open("rb") as file:
            self._packed_head = file.read(HEAD_BYTES)
        self.is_packed = _unpacker_for(self._packed_head) is not None
        with self.open() as file:
            self.head = file.read(HEAD_BYTES)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.path.open("rb") as file, unpacked(file, self._packed_head, self.path) as plain:
            yield plain

    @cached_property
    def size(self) -> int:
        """For a compressed file, this takes a pass over it."""
        with self.open() as file:
            return file.seek(0, os.SEEK_END)


@contextmanager
def unpacked(file: IO[bytes], head: bytes, name: str | Path) -> Iterator[IO[bytes]]:
    """`file`, which begins with `head`, without its compression."""
    if (unpacker := _unpacker_for(head)) is None:
        yield file
        return
    try:
        with unpacker(file) as plain:
            yield plain
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise ParalimrError(f"{name} is damaged or cut short: {first_line(error)}") from None


def _unpacker_for(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((opener for magic, opener in _UNPACKERS.items() if re.match(magic, head)), None)


class SampleIndex:
    """Finds samples by their number. A KiwiSDR's file has an extent for every 512."""

    def __init__(self, extents: Sequence[Extent], sample_bytes: int) -> None:
        self._extents, self._sample_bytes = extents, sample_bytes
        self._firsts = [0, *itertools.accumulate(each.length // sample_bytes for each in extents)]
        self.count = self._firsts[-1]

    def extents_of(self, samples: range) -> Iterator[Extent]:
        first = bisect.bisect_right(self._firsts, samples.start) - 1
        for number in range(first, bisect.bisect_left(self._firsts, min(samples.stop, self.count))):
            begin, end = self._firsts[number : number + 2]
            start, stop = max(begin, samples.start), min(end, samples.stop)
            offset = self._extents[number].start + (start - begin) * self._sample_bytes
            yield Extent(offset, (stop - start) * self._sample_bytes)


def read_extents(
    opener: Opener, extents: Iterable[Extent], sample_bytes: int, block_samples: int
) -> Iterator[bytes]:
    """Whole samples, in blocks of one size. Half a sample at an extent's end is dropped."""
    block_bytes, parts, held = sample_bytes * block_samples, [], 0
    with opener() as file:
        for start, length in extents:
            file.seek(start)
            left = length - length % sample_bytes
            while left > 0 and (part := file.read(min(left, block_bytes - held))):
                parts.append(part)
                left, held = left - len(part), held + len(part)
                if held == block_bytes:
                    yield b"".join(parts)
                    parts, held = [], 0
    if held >= sample_bytes:
        yield b"".join(parts)[: held - held % sample_bytes]


def sibling(path: Path, *names: str) -> Path | None:
    """The file beside `path` with the first of these names that exists, in any letter case."""
    for name in names:
        if path.with_name(name).is_file():
            return path.with_name(name)
    wanted = {name.lower() for name in names}
    others = sorted(path.parent.glob("*"))
    return next((o for o in others if o.name.lower() in wanted and o.is_file()), None)
