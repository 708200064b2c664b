"""Who was heard, and when the receiver could not hear."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.coverage import LISTENING
from paralimr.log.grouping import emitter_numbers, means
from paralimr.log.places import is_same_place
from paralimr.log.reading import Heard, Saved, Span

OFF = "off"
MIN_OFF_SECONDS = 0.1
MIN_INTERVALS = 2
PROTOCOL_SHARE = 0.25
"""An emitter has its commonest protocol, if this share of its transmissions do: weak and short ones
have too few figures for any."""


class Emitter(NamedTuple):
    """Times are in seconds since 1970. Figures are means, and None where none was measured."""

    label: str
    protocol: str | None
    frequency: float | None
    frequency_offset: float | None
    """Only if the receiver's centre was not known."""
    bandwidth: float
    symbol_rate: float | None
    deviation: float | None
    snr_db: float | None
    count: int  # type: ignore[assignment]
    first_heard: float
    last_heard: float
    seconds_on_air: float
    usual_interval: float | None
    """The median, from one start to the next."""
    saved: Saved | None


def emitters_of(heard: Heard) -> list[Emitter]:
    """In order of frequency."""
    if not len(rows := heard.rows):
        return []
    numbers, is_typical = emitter_numbers(heard)
    counts = np.bincount(numbers)
    order = np.lexsort((rows["time"], numbers))
    firsts, starts = counts.cumsum() - counts, rows["time"][order]
    figures = (
        means(np.where(is_typical, rows[name], np.nan), numbers, len(counts))
        for name in ("frequency", "bandwidth", "symbol_rate", "deviation", "snr_db")
    )
    times = (
        starts[firsts],
        np.maximum.reduceat(starts + rows["duration"][order], firsts),
        np.bincount(numbers, rows["duration"]),
        _usual_intervals(starts, numbers[order], firsts, counts),
    )
    sorts = np.empty(len(counts), int)
    sorts[numbers[is_typical]] = heard.sort_numbers[is_typical]
    found = []
    columns = (np.where(np.isnan(each), None, each) for each in (*figures, *times))  # type: ignore[call-overload]
    for sort, protocol, count, frequency, bandwidth, *rest in zip(
        map(heard.sorts.__getitem__, sorts),
        _protocols(heard, numbers, counts),
        counts.tolist(),
        *columns,
        strict=True,
    ):
        place = (None, frequency) if sort.is_offset else (frequency, None)
        saved = _saved_of(heard, sort.label, (frequency, bandwidth))
        found.append(
            Emitter._make(
                (sort.label, protocol, *place, bandwidth, *rest[:3], count, *rest[3:], saved)
            )
        )
    return sorted(found, key=lambda each: (each.frequency or 0, each.frequency_offset or 0))


def _usual_intervals(
    starts: np.ndarray, numbers: np.ndarray, firsts: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """`starts` are in order within each emitter's run of `numbers`."""
    intervals = np.diff(starts, prepend=0)
    intervals[firsts] = np.inf
    middles = intervals[np.lexsort((intervals, numbers))[firsts + (counts - 2).clip(0) // 2]]
    return np.where(counts > MIN_INTERVALS, middles, np.nan)


def _protocols(heard: Heard, numbers: np.ndarray, counts: np.ndarray) -> list[str | None]:
    names, of_sorts = np.unique([sort.protocol for sort in heard.sorts], return_inverse=True)
    pairs, tallies = np.unique(
        numbers * len(names) + of_sorts[heard.sort_numbers], return_counts=True
    )
    found: list[str | None] = [None] * len(counts)
    for index in tallies.argsort(kind="stable").tolist():
        emitter, name = divmod(int(pairs[index]), len(names))
        if names[name] and tallies[index] >= PROTOCOL_SHARE * counts[emitter]:
            found[emitter] = str(names[name])
    return found


def _saved_of(heard: Heard, label: str, place: tuple[float, float]) -> Saved | None:
    own = (each for each in heard.saved if each.label == label)
    ratio = thresholds.EMITTER_WIDTH_RATIO
    return next((each for each in own if is_same_place(place, each[2:4], ratio)), None)


def outages_of(coverage: list[Span]) -> Iterator[Span]:
    """When the receiver was off or overloaded, or the log could not be written."""
    until = coverage[0].start if coverage else 0
    for span in coverage:
        if span.start - until > MIN_OFF_SECONDS:
            yield Span(until, span.start, OFF)
        if span.state != LISTENING:
            yield span
        until = max(until, span.stop)
