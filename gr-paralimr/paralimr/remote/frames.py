"""What GNU Radio's ZeroMQ stream sinks send: complex samples, perhaps after a header of tags."""

from typing import Any, NamedTuple

import numpy as np

from paralimr.remote.pmt_codec import Reader
from paralimr.stream.tags import SETTING_OF_TAG

HEADER_START = b"\xf0\x5f\x01"
MAX_OFFSET = 1 << 62


class Frame(NamedTuple):
    samples: np.ndarray
    offset: int | None
    """The sender's number for the first item, if there is a header. An item may be a vector."""
    tags: list[tuple[int, tuple[str, Any]]]
    """A receiver's keys and values, each after the place of its item in the frame."""


def read_frame(content: bytes, expect_header: bool) -> Frame:
    """Raises ValueError if it is malformed. `expect_header` is what the last frame had."""
    if content.startswith(HEADER_START):
        try:
            return _with_header(content)
        except ValueError:
            if expect_header or len(content) % 8:
                raise
            # One frame of samples in 16 million begins like a header.
    elif expect_header:
        raise ValueError("it lacks the tag header of the frames before it")
    return Frame(_samples(content, 0), None, [])


def _with_header(content: bytes) -> Frame:
    reader = Reader(content)
    offset, tag_count = reader.unpack("<3xQQ")
    if offset > MAX_OFFSET:
        raise ValueError("its offset is out of range")
    tags = []
    for _ in range(tag_count):
        place = reader.unpack("<Q")[0] - offset
        key, value, _source = reader.value(), reader.value(), reader.value()
        if key in SETTING_OF_TAG:
            tags.append((place, (key, value)))
    samples = _samples(content, reader.position)
    if not all(0 <= place < len(samples) for place, _ in tags):
        raise ValueError("a tag lies outside it")
    return Frame(samples, offset, tags)


def _samples(content: bytes, start: int) -> np.ndarray:
    if (len(content) - start) % 8:
        raise ValueError("it is not a whole number of complex float32 samples")
    return np.frombuffer(content[start:], np.complex64)
