"""A recording, whatever its file format, and its passage through a recogniser."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from paralimr.recognizer import Recognizer
from paralimr.recordings.datatype import Datatype
from paralimr.verdict import Verdict

BLOCK_SAMPLES = 1 << 18


class Capture(NamedTuple):
    """From sample `start` on, the receiver had these settings."""

    start: int = 0
    frequency: float | None = None
    time: float | None = None


@dataclass(frozen=True, kw_only=True)
class Recording:
    name: str
    datatype: Datatype
    read: Callable[[], Iterator[bytes]] = field(repr=False)
    """Yields whole samples of `datatype`, a block at a time."""
    sample_rate: float = 0
    sample_count: int | None = None
    """None for a pipe."""
    captures: tuple[Capture, ...] = (Capture(),)
    data_file: Path | None = None
    """The file that holds the samples just as SigMF would, if there is one."""
    metadata: dict[str, Any] | None = None
    """SigMF's, as found."""
    metadata_file: Path | None = None
    first_index: int = 0
    """The number that the metadata gives the first sample."""

    def whole_band(self) -> tuple[float, float] | None:
        """Real samples mirror their spectrum, so only its upper half is searched."""
        return (0, (self.sample_rate or 1) / 2) if self.datatype.is_real else None

    def search_band(
        self, wanted: tuple[float, float] | None, centre: float | None = None
    ) -> tuple[float, float] | None:
        """As offsets from the centre. `wanted` may also be in radio frequencies."""
        if wanted is None:
            return self.whole_band()
        low, high = wanted
        centres = {capture.frequency for capture in self.captures} if centre is None else {centre}
        if len(centres) == 1 and (centre := centres.pop()) and low >= self.sample_rate / 2:
            low, high = low - centre, high - centre
        return (max(low, 0), high) if self.datatype.is_real else (low, high)

    def stretches(self) -> Iterator[tuple[Capture | None, np.ndarray]]:
        """Blocks of samples, each with the capture that it begins, if any."""
        upcoming, position = list(reversed(self.captures)), 0
        for content in self.read():
            samples = self.datatype.decode(content)
            while len(samples):
                capture = None
                while upcoming and upcoming[-1].start <= position:
                    capture = upcoming.pop()
                count = (
                    min(len(samples), upcoming[-1].start - position) if upcoming else len(samples)
                )
                yield capture, samples[:count]
                samples, position = samples[count:], position + count


def read_blocks(
    file: IO[bytes], datatype: Datatype, count: int | None = None, block: int = BLOCK_SAMPLES
) -> Iterator[bytes]:
    """`count` samples, or all. Half a sample at the end, from a killed recorder, is dropped."""
    while count is None or count > 0:
        content = file.read(datatype.size * (block if count is None else min(block, count)))
        whole = len(content) // datatype.size
        if not whole:
            return
        yield content[: whole * datatype.size]
        count = None if count is None else count - whole


def recognize(
    recording: Recording,
    recognizer: Recognizer,
    observe: Callable[[np.ndarray], None] | None = None,
) -> Iterator[Verdict]:
    """The verdicts on a whole recording. `observe` sees each block of samples."""
    for capture, samples in recording.stretches():
        if capture:
            yield from recognizer.retune(frequency=capture.frequency, time=capture.time)
        if observe:
            observe(samples)
        yield from recognizer.push(samples)
    yield from recognizer.flush()
