"""Samples and tags that wait inside a block.

Positions are the block's own count, because `unlock()` resets GNU Radio's.
"""

import heapq
import itertools
from collections import deque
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
        if len(samples):
            self._chunks.append(samples)
        self.received += len(samples)

    def add_tag(self, position: int, key: Any, value: Any, source: Any) -> None:
        """A tag for a sample that has left goes on the first that has not."""
        entry = (max(position, self.released), next(self._arrival), (key, value, source))
        heapq.heappush(self._tags, entry)

    def release_from(self, block: Any, output: np.ndarray, most: int) -> int:
        """Move samples and their tags to the block's output, and return how many."""
        count, filled = min(most, len(output)), 0
        shift = block.nitems_written(0) - self.released
        while self._tags and self._tags[0][0] < self.released + count:
            position, _, tag = heapq.heappop(self._tags)
            block.add_item_tag(0, position + shift, *tag)
        while filled < count:
            chunk = self._chunks.popleft()
            taken = min(len(chunk), count - filled)
            output[filled : filled + taken] = chunk[:taken]
            if taken < len(chunk):
                self._chunks.appendleft(chunk[taken:])
            filled += taken
        self.released += count
        return count
