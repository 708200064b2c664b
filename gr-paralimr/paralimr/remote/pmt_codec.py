"""GNU Radio's serialised PMTs: reading any, and writing a flat dictionary."""

import struct
from collections.abc import Mapping
from typing import Any

TRUE, FALSE, SYMBOL, INT32, DOUBLE, COMPLEX, NULL, PAIR, VECTOR, DICT = range(10)
UNIFORM_VECTOR, UINT64, TUPLE, INT64 = range(10, 14)
_NUMBERS = {INT32: ">i", DOUBLE: ">d", UINT64: ">Q", INT64: ">q"}
_UNIFORM_ITEM_BYTES = (1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 8, 16)
MAX_DEPTH, MAX_VALUES = 50, 200_000


class Reader:
    """Raises ValueError for anything malformed, in time bounded by MAX_VALUES."""

    def __init__(self, content: bytes) -> None:
        self._content, self.position, self._values = content, 0, 0

    def take(self, count: int) -> bytes:
        if self.position + count > len(self._content):
            raise ValueError("it ends early")
        self.position += count
        return self._content[self.position - count : self.position]

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def value(self, depth: int = 0) -> Any:
        """Symbols, booleans, numbers and tuples as themselves; anything else as None."""
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise ValueError("its tags are too many or nested too deeply")
        kind = self.take(1)[0]
        is_list = kind in (PAIR, DICT)
        while kind in (PAIR, DICT):  # a long list nests only through its tails
            self.value(depth + 1)
            kind = self.take(1)[0]
        value = self._plain(kind, depth)
        return None if is_list else value

    def dictionary(self) -> dict[Any, Any]:
        entries = {}
        while (kind := self.take(1)[0]) != NULL:
            if kind not in (PAIR, DICT) or self.take(1)[0] != PAIR:
                raise ValueError("it is not a dictionary")
            key = self.value(1)
            entries[key] = self.value(1)
        return entries

    def _plain(self, kind: int, depth: int) -> Any:
        if kind in (TRUE, FALSE):
            return kind == TRUE
        if kind in _NUMBERS:
            return self.unpack(_NUMBERS[kind])[0]
        if kind == SYMBOL:
            return self.take(*self.unpack(">H")).decode(errors="replace")
        if kind in (VECTOR, TUPLE):
            return tuple(self.value(depth + 1) for _ in range(*self.unpack(">I")))
        if kind == UNIFORM_VECTOR:
            item, count, padding = self.unpack(">BIB")
            if item >= len(_UNIFORM_ITEM_BYTES):
                raise ValueError(f"it holds a vector of unknown type {item}")
            self.take(padding + count * _UNIFORM_ITEM_BYTES[item])
        elif kind == COMPLEX:
            self.take(16)
        elif kind != NULL:
            raise ValueError(f"it holds a PMT of unknown type {kind}")
        return None


def dictionary_bytes(entries: Mapping[str, str | float | int]) -> bytes:
    pairs = (bytes([DICT, PAIR]) + _bytes(key) + _bytes(value) for key, value in entries.items())
    return b"".join(pairs) + bytes([NULL])


def _bytes(value: str | float | int) -> bytes:
    if isinstance(value, str):
        return struct.pack(">BH", SYMBOL, len(value.encode())) + value.encode()
    kind = DOUBLE if isinstance(value, float) else UINT64
    return bytes([kind]) + struct.pack(_NUMBERS[kind], value)
