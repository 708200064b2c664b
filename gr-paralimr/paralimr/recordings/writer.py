"""Saving stretches of a stream as one annotated SigMF recording, a capture for each stretch."""

import itertools
import time
from pathlib import Path

import numpy as np

from paralimr.atomic import write_bytes
from paralimr.recordings.recording import Capture
from paralimr.recordings.sigmf_metadata import (
    annotation_of,
    capture_segment,
    metadata_bytes,
    new_metadata,
)
from paralimr.recordings.sigmf_reader import DATA, META
from paralimr.verdict import Verdict

PREFIX = "paralimr-"
SAMPLE_BYTES = 8


class RecordingWriter:
    """The metadata on disk is always whole, and never describes samples that are not there."""

    def __init__(self, folder: Path, sample_rate: float) -> None:
        self.sample_rate = sample_rate
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        for number in itertools.count(1):
            self._base = folder / f"{PREFIX}{stamp}-{number}"
            try:
                if not self._base.with_suffix(META).exists():
                    self._data = self._base.with_suffix(DATA).open("xb", buffering=0)
                    break
            except FileExistsError:
                continue
        self._metadata = new_metadata("cf32_le", sample_rate)
        self._count = 0
        self._next_position = -1

    @property
    def annotation_count(self) -> int:
        return len(self._metadata["annotations"])

    def begin(self, verdict: Verdict, position: int, capture: Capture, is_retune: bool) -> None:
        """Start a span at the stream's sample `position`."""
        if position != self._next_position or is_retune:
            where = {"core:sample_start": self._count, "core:global_index": position}
            self._metadata["captures"].append(capture_segment(capture) | where)
        self._next_position = position
        empty = verdict._replace(sample_start=self._count, sample_count=0)
        self._metadata["annotations"].append(annotation_of(empty))

    def write(self, samples: np.ndarray) -> None:
        content = memoryview(samples.tobytes())
        while content:
            content = content[self._data.write(content) or 0 :]
        self._count += len(samples)
        self._next_position += len(samples)
        self._metadata["annotations"][-1]["core:sample_count"] += len(samples)

    def save(self) -> None:
        write_bytes(self._base.with_suffix(META), metadata_bytes(self._metadata))

    def close(self) -> None:
        try:
            self._data.truncate(self._count * SAMPLE_BYTES)  # a full disk may leave half a write
            self.save()
        finally:
            self._data.close()
            if not self._count or not self._base.with_suffix(META).exists():
                for suffix in (DATA, META):
                    self._base.with_suffix(suffix).unlink(missing_ok=True)
