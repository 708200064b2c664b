"""Samples and tags that wait for their verdicts.

Positions are the block's own count, because `unlock()` resets GNU Radio's.
"""

import heapq
import itertools
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np


class DelayLine:
    def __init__(self) -> None:
        self.received = 0
        self.released = 0
        self._chunks: deque[np.ndarray] = deque()
        self._tags: list[tuple[int, int, tuple[Any, Any, Any]]] = []
        self._arrival = itertools.count()

    def __len__(self) -> int:
        return self.received - self.released

    def append(self, samples: np.ndarray) -> None:
        self._chunks.append(samples)
        self.received += len(samples)

    def add_tag(self, position: int, key: Any, value: Any, source: Any) -> None:
        """A tag for a sample that has left goes on the first that has not."""
        entry = (max(position, self.released), next(self._arrival), (key, value, source))
        heapq.heappush(self._tags, entry)

    def tags_within(self, count: int) -> Iterator[tuple[int, tuple[Any, Any, Any]]]:
        """Remove the tags on the next `count` samples, each with its place among them."""
        while self._tags and self._tags[0][0] < self.released + count:
            position, _, tag = heapq.heappop(self._tags)
            yield position - self.released, tag

    def release_into(self, output: np.ndarray) -> None:
        filled = 0
        while filled < len(output):
            chunk = self._chunks.popleft()
            taken = min(len(chunk), len(output) - filled)
            output[filled : filled + taken] = chunk[:taken]
            if taken < len(chunk):
                self._chunks.appendleft(chunk[taken:])
            filled += taken
        self.released += filled
