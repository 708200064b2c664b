"""Who was heard, and when the receiver could not hear."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paralimr.coverage import LISTENING
from paralimr.log.grouping import emitter_numbers, means
from paralimr.log.places import folder_of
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
    sizes, order = np.bincount(numbers), _order_within(numbers, rows["time"])
    stops = (rows["time"] + rows["duration"])[order]
    last_heard = np.maximum.reduceat(stops, sizes.cumsum() - sizes)
    order = order[~_is_doubled(numbers[order], rows["time"][order], stops)]
    counts = np.bincount(numbers[order])
    firsts, starts = counts.cumsum() - counts, rows["time"][order]
    columns = {
        name: means(np.where(is_typical, rows[name], np.nan), numbers, len(counts))
        for name in ("frequency", "bandwidth", "symbol_rate", "deviation", "snr_db")
    } | {
        "count": counts,
        "first_heard": starts[firsts],
        "last_heard": last_heard,
        "seconds_on_air": np.add.reduceat(rows["duration"][order], firsts),
        "usual_interval": _usual_intervals(starts, numbers[order], firsts, counts),
    }
    sorts = np.empty(len(counts), int)
    sorts[numbers[is_typical]] = heard.sort_numbers[is_typical]
    found = []
    for number, protocol in enumerate(_protocols(heard, numbers, sizes)):
        sort, figures = heard.sorts[sorts[number]], _row_of(columns, number)
        saved = folder_of(sort.label, (figures["frequency"], figures["bandwidth"]), heard.saved)
        figures["frequency_offset"] = None
        if sort.is_offset:
            figures |= {"frequency": None, "frequency_offset": figures["frequency"]}
        found.append(Emitter(label=sort.label, protocol=protocol, saved=saved, **figures))
    return sorted(found, key=lambda each: (each.frequency or 0, each.frequency_offset or 0))


def _order_within(numbers: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `lexsort` gives, but sooner: small whole numbers are sorted by radix."""
    order = values.argsort()
    return order[numbers.astype(np.min_scalar_type(numbers.max()))[order].argsort(kind="stable")]


def _is_doubled(numbers: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Which lie mostly within the one before, as weak speech does within its carrier's own row."""
    return np.r_[False, (np.diff(numbers) == 0) & ((starts + stops)[1:] / 2 < stops[:-1])]


def _row_of(columns: dict[str, np.ndarray], number: int) -> dict[str, Any]:
    values = ((name, column[number].item()) for name, column in columns.items())
    return {name: None if math.isnan(value) else value for name, value in values}


def _usual_intervals(
    starts: np.ndarray, numbers: np.ndarray, firsts: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """`starts` are in order within each emitter's run of `numbers`."""
    intervals = np.diff(starts, prepend=0)
    intervals[firsts] = np.inf
    middles = intervals[_order_within(numbers, intervals)[firsts + (counts - 2).clip(0) // 2]]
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


def outages_of(coverage: list[Span]) -> Iterator[Span]:
    """When the receiver was off or overloaded, or the log could not be written."""
    until = coverage[0].start if coverage else 0
    for span in coverage:
        if span.start - until > MIN_OFF_SECONDS:
            yield Span(until, span.start, OFF)
        if span.state != LISTENING:
            yield span
        until = max(until, span.stop)
