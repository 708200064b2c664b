"""Samples and tags that wait inside a block.

Positions are the block's own count, because `unlock()` resets GNU Radio's.
"""

import bisect
from collections import deque
from operator import itemgetter
from typing import Any

import numpy as np

_POSITION = itemgetter(0)


class DelayLine:
    def __init__(self) -> None:
        self.received = 0
        self.released = 0
        self._chunks: deque[np.ndarray] = deque()
        self._tags: list[tuple[int, Any, Any, Any]] = []

    def __len__(self) -> int:
        return self.received - self.released

    def append(self, samples: np.ndarray) -> None:
        if len(samples):
            self._chunks.append(samples)
        self.received += len(samples)

    def add_tag(self, position: int, key: Any, value: Any, source: Any) -> None:
        """A tag for a sample that has left goes on the first that has not."""
        self._tags.append(
            (position if position > self.released else self.released, key, value, source)
        )

    def release_from(self, block: Any, output: np.ndarray, most: int) -> int:
        """Move samples and their tags to the block's output, and return how many."""
        count, filled = min(most, len(output)), 0
        shift = block.nitems_written(0) - self.released
        self._tags.sort(key=_POSITION)  # they come nearly in order, and ties keep theirs
        due = bisect.bisect_left(self._tags, self.released + count, key=_POSITION)
        add_item_tag = block.add_item_tag  # looking it up takes as long as calling it
        for position, key, value, source in self._tags[:due]:
            add_item_tag(0, position + shift, key, value, source)
        del self._tags[:due]
        while filled < count:
            chunk = self._chunks.popleft()
            taken = min(len(chunk), count - filled)
            output[filled : filled + taken] = chunk[:taken]
            if taken < len(chunk):
                self._chunks.appendleft(chunk[taken:])
            filled += taken
        self.released += count
        return count
