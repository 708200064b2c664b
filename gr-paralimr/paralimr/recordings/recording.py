"""A recording, whatever its file format, and its passage through a recogniser."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paralimr.listener import Listener, Result
from paralimr.recordings.datatype import Datatype
from paralimr.recordings.stored import Extent, Opener, SampleIndex, read_extents
from paralimr.search_band import Offsets, RadioBand, TypedBand
from paralimr.stream import Clock, Settings, split_at

BLOCK_SAMPLES = 1 << 20


class Capture(NamedTuple):
    """From sample `start` on, the receiver had these settings."""

    start: int = 0
    frequency: float | None = None
    time: float | None = None
    follows_gap: bool = False
    """Whether samples are known to be missing before it, whatever its time says."""


@dataclass(frozen=True, kw_only=True)
class Recording:
    name: str
    datatype: Datatype
    read: Callable[[], Iterator[bytes]] = field(repr=False)
    """Yields whole samples of `datatype`, a block at a time."""
    read_part: Callable[[range], Iterator[bytes]] | None = field(default=None, repr=False)
    """As `read`, for those sample numbers alone, where the file can be entered anywhere."""
    sample_rate: float = 0
    sample_count: int | None = None
    """None for a pipe or a compressed file."""
    is_pipe: bool = False
    captures: tuple[Capture, ...] = (Capture(),)
    data_file: Path | None = None
    """The file that holds the samples just as SigMF would, if there is one."""
    metadata: dict[str, Any] | None = None
    """SigMF's, as found."""
    metadata_file: Path | None = None
    first_index: int = 0
    """The number that the metadata gives the first sample."""
    frequency_shift: float = 0
    """What the user's stated centre adds to the recording's own frequencies."""
    own_sample_rate: float = 0
    """As the recording states it, where the user has stated another."""

    def restated(self, sample_rate: float | None, frequency: float | None) -> "Recording":
        """With the user's settings, and without captures that only repeat the one before."""
        captures, shift = list(self.captures), 0.0
        if frequency is not None:  # it is the first centre, and retunes are still followed
            first = next((c.frequency for c in captures if c.frequency is not None), frequency)
            shift = frequency - first
            captures = [
                c._replace(frequency=frequency if c.frequency is None else c.frequency + shift)
                for c in captures
            ]
        return replace(
            self,
            sample_rate=sample_rate or self.sample_rate,
            own_sample_rate=self.sample_rate,
            frequency_shift=shift,
            captures=tuple(_breaks(captures, self.sample_rate or sample_rate or 0)),
        )

    def part(self, samples: range) -> "Recording":
        """Of one that has `read_part`, and one capture."""
        assert self.read_part
        (capture,), rate = self.captures, self.sample_rate
        if capture.time is not None:
            capture = capture._replace(time=capture.time + samples.start / rate if rate else None)
        read = partial(self.read_part, samples)
        return replace(self, read=read, sample_count=len(samples), captures=(capture,))

    def search_band(self, typed: TypedBand | None) -> Offsets | RadioBand | None:
        return typed and typed.resolved(self.sample_rate, (c.frequency for c in self.captures))

    def settings(self, capture: Capture) -> Settings:
        return Settings(self.sample_rate, capture.frequency, capture.time)

    def stretches(self) -> Iterator[tuple[Capture | None, np.ndarray]]:
        """Blocks of samples, each with the capture that it begins, if any."""
        upcoming, position = list(reversed(self.captures)), 0
        for content in self.read():
            block, inside = self.datatype.decode(content), []
            while upcoming and upcoming[-1].start < position + len(block):
                inside.append((upcoming[-1].start - position, upcoming.pop()))
            for captures, samples in split_at(block, inside):
                yield captures[-1] if captures else None, samples
            position += len(block)


def _breaks(captures: Iterable[Capture], sample_rate: float) -> Iterator[Capture]:
    clock = Clock(sample_rate)
    for capture in captures:
        settings = Settings(sample_rate, capture.frequency, capture.time)
        if not capture.start or capture.follows_gap or clock.is_break(capture.start, settings):
            clock.set(capture.start, settings)
            clock.forget_before(capture.start)
            yield capture


def recording_of_extents(
    name: str,
    opener: Opener,
    extents: Sequence[Extent],
    datatype: Datatype,
    sample_rate: float,
    captures: Iterable[Capture],
) -> Recording:
    index = SampleIndex(extents, datatype.size)

    def read_part(samples: range) -> Iterator[bytes]:
        return read_extents(opener, index.extents_of(samples), datatype.size, BLOCK_SAMPLES)

    return Recording(
        name=name,
        datatype=datatype,
        read=partial(read_part, range(index.count)),
        read_part=read_part,
        sample_rate=sample_rate,
        sample_count=index.count,
        captures=tuple(captures),
    )


def recognize(
    recording: Recording,
    listener: Listener[Result],
    observe: Callable[[np.ndarray], None] | None = None,
) -> Iterator[Result]:
    """The verdicts or transmissions of a whole recording. `observe` sees each block of samples."""
    for capture, samples in recording.stretches():
        if capture:
            yield from listener.flush()
            yield from listener.apply(recording.settings(capture))
        if observe:
            observe(samples)
        yield from listener.push(samples)
    yield from listener.flush()
