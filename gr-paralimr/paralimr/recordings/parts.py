"""A long recording in parts that can be surveyed at once, and their transmissions as one list."""

import itertools
from collections.abc import Iterable, Iterator

from paralimr import thresholds
from paralimr.dsp.band import Band
from paralimr.recordings.recording import BLOCK_SAMPLES, Recording
from paralimr.transmission import Transmission

MIN_PART_SAMPLES = 1 << 25
"""A shorter one is done before another process has started."""
OVERLAP_SAMPLES, OVERLAP_SECONDS = 2 * BLOCK_SAMPLES, 0.1
"""Neighbours share the longer of these, so that one of them sees any short burst whole."""
MIN_PART_OVERLAPS = 12


def parts_of(recording: Recording, most: int) -> list[range]:
    """Sample numbers. There are none if it is best surveyed whole."""
    count = recording.sample_count
    if not (count and recording.read_part and len(recording.captures) == 1):
        return []
    blocks = max(OVERLAP_SAMPLES, OVERLAP_SECONDS * recording.sample_rate) // BLOCK_SAMPLES
    overlap = int(blocks) * BLOCK_SAMPLES
    parts = min(most, count // max(MIN_PART_SAMPLES, MIN_PART_OVERLAPS * overlap))
    # On whole blocks, the detector's frames fall where they would in one pass.
    starts = [count * number // parts // BLOCK_SAMPLES * BLOCK_SAMPLES for number in range(parts)]
    spans = itertools.pairwise([*starts, count])
    return [range(start, min(stop + overlap, count)) for start, stop in spans if parts > 1]


def stitched(
    parts: list[range], found: Iterable[list[Transmission]], sample_rate: float
) -> Iterator[Transmission]:
    """From each part's closed transmissions. They are numbered anew."""
    waiting: list[Transmission] = []
    numbers, seams = itertools.count(1), [*(part.start for part in parts[1:]), float("inf")]
    shared = range(0)
    for part, rows, seam in zip(parts, found, seams, strict=True):
        rows, waiting = _across(waiting, rows, shared, sample_rate), []
        for row in sorted(rows, key=_stop):
            if _stop(row) + row.patience < seam:
                yield row._replace(id=next(numbers))
            else:
                waiting.append(row)
        shared = range(int(min(seam, part.stop)), part.stop)


def _across(
    earlier: list[Transmission], later: list[Transmission], shared: range, sample_rate: float
) -> list[Transmission]:
    """Of what only one side found within the `shared` samples, each answers for its own half."""
    middle, rows, unmatched = (shared.start + shared.stop) / 2, [], list(earlier)
    for row in sorted(later, key=lambda row: (row.sample_start, -row.sample_count)):
        before = [other for other in unmatched if _is_same(other, row, shared)]
        if before:
            other = min(before, key=lambda other: _difference(other, row))
            unmatched.remove(other)
            rows.append(_joined(other, row, shared, sample_rate))
        elif row.sample_start >= middle or _stop(row) > shared.stop:
            rows.append(row)
    return rows + [row for row in unmatched if row.sample_start < middle]


def _stop(row: Transmission) -> int:
    return row.sample_start + row.sample_count


def _is_same(earlier: Transmission, later: Transmission, shared: range) -> bool:
    first, second = Band(*earlier.band), Band(*later.band)
    if not first.overlaps(second) or _stop(later) <= earlier.sample_start:
        return False
    narrower, wider = sorted([first.width, second.width])
    is_like = wider < thresholds.SAME_TRACK_WIDTH_RATIO * narrower
    is_like &= first.distance(second) < wider / 2
    if (gap := later.sample_start - _stop(earlier)) < 0:
        # A scrap that an end of its part has cut short may have any label and width.
        return is_like or earlier.sample_start >= shared.start or _stop(later) <= shared.stop
    # The earlier part would have heard for itself one that came back before its end.
    is_unheard = later.sample_start > (shared.start + shared.stop) / 2
    return is_like and is_unheard and earlier.label == later.label and gap < earlier.patience


def _difference(earlier: Transmission, later: Transmission) -> float:
    return abs(earlier.band[0] - later.band[0]) + abs(earlier.band[1] - later.band[1])


def _joined(
    earlier: Transmission, later: Transmission, shared: range, sample_rate: float
) -> Transmission:
    """With the figures of the longer. Bursts that both have counted cannot be added up."""
    longer = max(earlier, later, key=lambda row: row.sample_count)
    if earlier.sample_start >= shared.start or _stop(later) + later.patience < shared.stop:
        return longer  # it saw all of it
    count = max(_stop(earlier), _stop(later)) - earlier.sample_start
    return longer._replace(
        sample_start=earlier.sample_start,
        sample_count=count,
        time=earlier.time,
        duration=count / sample_rate if sample_rate else None,
        clipped=earlier.clipped or later.clipped,
        bursts=None,
    )
