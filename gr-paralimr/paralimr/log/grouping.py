"""Which transmissions come from one emitter: those alike in place, label and symbol rate."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.labels import ANALOGUE, CARRIER, UNKNOWN
from paralimr.log.places import is_same_place, reach
from paralimr.log.reading import Heard, Sort

WIDTH_STEPS, PLACE_STEPS, RATE_STEPS = 2, 3, 50
"""Rows are first pooled in cells: so many to an octave of bandwidth, to an emitter's reach, and to
a factor of e in symbol rate. A million rows then leave only thousands to compare."""
SHELF_RATIO = 8
"""Groups are shelved by reach, in steps of this ratio, so that only neighbours are compared."""
_SPEECH = {ANALOGUE, CARRIER}


class _Group(NamedTuple):
    sort: Sort
    size: int
    frequency: float
    bandwidth: float
    symbol_rate: float
    """NaN if none of them has one, which is unlike no other."""
    confidence: float
    duration: float

    @property
    def is_doubted(self) -> bool:
        return self.confidence < thresholds.SURE_EMITTER_CONFIDENCE

    @property
    def is_unsure(self) -> bool:
        """A mere scrap is, whatever the model says of it."""
        return self.is_doubted or self.duration * self.bandwidth < thresholds.MIN_SIGNAL_CYCLES


def emitter_numbers(heard: Heard) -> tuple[np.ndarray, np.ndarray]:
    """For each row its emitter, and whether it is one of those that give the emitter its label."""
    cells = _cells(heard)
    alike = _gathered(_groups(heard, cells), _is_same_signal)[cells]
    groups = _groups(heard, alike)
    emitters = _gathered(groups, _is_stray_of, levels=2)
    sizes = np.array([group.size for group in groups])
    leaders = np.zeros(emitters.max() + 1, int)
    order = np.lexsort((sizes, np.array([group.sort.family != CARRIER for group in groups])))
    leaders[emitters[order]] = order
    return emitters[alike], leaders[emitters[alike]] == alike


def means(values: np.ndarray, numbers: np.ndarray, count: int) -> np.ndarray:
    """For each number, of those values that are known. NaN if none is."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        totals = np.bincount(numbers, np.where(known, values, 0), count)
        return totals / np.bincount(numbers, known, count)


def _cells(heard: Heard) -> np.ndarray:
    rows = heard.rows
    reaches = reach(rows["frequency"], rows["bandwidth"], np.maximum)
    widths = np.round(WIDTH_STEPS * np.log2(reaches))
    places = np.round(PLACE_STEPS * rows["frequency"] / 2 ** (widths / WIDTH_STEPS))
    rates = np.nan_to_num(np.round(RATE_STEPS * np.log(rows["symbol_rate"])), nan=-500, posinf=-500)
    keys = [
        (key - key.min()).astype(np.int32) for key in (heard.sort_numbers, widths, rates, places)
    ]
    cells = np.ravel_multi_index(keys, [key.max() + 1 for key in keys])
    return np.unique(cells, return_inverse=True)[1]


def _groups(heard: Heard, numbers: np.ndarray) -> list[_Group]:
    sizes = np.bincount(numbers)
    sorts = np.empty(len(sizes), int)
    sorts[numbers] = heard.sort_numbers
    figures = (means(heard.rows[name], numbers, len(sizes)).tolist() for name in _Group._fields[2:])
    return list(map(_Group, map(heard.sorts.__getitem__, sorts), sizes.tolist(), *figures))


def _gathered(
    groups: Sequence[_Group], joins: Callable[[_Group, _Group], bool], levels: int = 1
) -> np.ndarray:
    """From the largest down, each joins the nearest that leads others, or else leads. With more
    `levels` of shelves, it can find a far wider one."""
    shelves: dict[tuple[int, int], list[tuple[int, _Group]]] = defaultdict(list)
    numbers, count = np.empty(len(groups), int), 0
    for index in sorted(range(len(groups)), key=lambda index: -groups[index].size):
        group = groups[index]
        level = math.ceil(math.log(reach(group.frequency, group.bandwidth), SHELF_RATIO))
        fitting = [
            (abs(leader.frequency - group.frequency), number)
            for own in range(level, level + levels)
            for number, leader in shelves.get(_shelf(group.frequency, own), ())
            if joins(group, leader)
        ]
        numbers[index] = min(fitting)[1] if fitting else count
        if not fitting:
            for shelf in _shelves_near(group, level):
                shelves[shelf].append((count, group))
            count += 1
    return numbers


def _shelf(frequency: float, level: int) -> tuple[int, int]:
    return level, math.floor(frequency / SHELF_RATIO**level)


def _shelves_near(leader: _Group, own_level: int) -> Iterator[tuple[int, int]]:
    """All on which a group that may join it will look."""
    for level in range(own_level - 1, own_level + 2):
        far = max(SHELF_RATIO**level, leader.bandwidth, reach(leader.frequency, 0))
        first, last = (_shelf(leader.frequency + side * far, level)[1] for side in (-1, 1))
        yield from ((level, place) for place in range(first, last + 1))


def _is_in_place(group: _Group, leader: _Group, is_loose: bool = False) -> bool:
    families = {group.sort.family, leader.sort.family}
    has_same_rate = _rate_error(group, leader) < thresholds.RATE_AGREEMENT
    is_loose |= has_same_rate or not families.isdisjoint(_SPEECH)
    ratio = thresholds.LOOSE_WIDTH_RATIO if is_loose else thresholds.EMITTER_WIDTH_RATIO
    return group.sort.is_offset == leader.sort.is_offset and is_same_place(
        group[2:4], leader[2:4], math.inf if families == _SPEECH else ratio
    )


def _rate_error(group: _Group, leader: _Group) -> float:
    """NaN if either has no symbol rate, which is then neither the same nor another."""
    return abs(group.symbol_rate / leader.symbol_rate - 1)


def _is_same_signal(group: _Group, leader: _Group) -> bool:
    if group.sort.label != leader.sort.label:
        return False
    has_other_rate = _rate_error(group, leader) > thresholds.RATE_AGREEMENT
    return not has_other_rate and _is_in_place(group, leader)


def _is_stray_of(group: _Group, leader: _Group) -> bool:
    is_rare, is_very_rare = (group.size <= each * leader.size for each in thresholds.STRAY_SHARES)
    if not _may_be_mistaken(group, leader, is_rare, is_very_rare):
        return False
    # The scrap of a sweep, or of speech, may only overlap the emitter's band.
    overlap = (leader.bandwidth + min(group.bandwidth, leader.bandwidth)) / 2
    if is_very_rare and abs(group.frequency - leader.frequency) < overlap:
        # If it is unsure and has no symbols, it may be any part, such as AM's bare carrier.
        is_part = group.is_unsure and math.isnan(group.symbol_rate)
        width = max(group.bandwidth, leader.bandwidth * is_part)
        group = group._replace(frequency=leader.frequency, bandwidth=width)
    return _is_in_place(group, leader, is_loose=is_very_rare)


def _may_be_mistaken(group: _Group, leader: _Group, is_rare: bool, is_very_rare: bool) -> bool:
    """The model's mistakes are unsure or within a family, and wrong symbol rates are very rare."""
    families = {group.sort.family, leader.sort.family}
    # With no class to say how it is measured, a clock's harmonic may be taken for its rate.
    if families == _SPEECH or group.sort.label == leader.sort.label == UNKNOWN:
        return True
    if len(families) > 1 or not all(families):
        return group.is_unsure and (is_rare or leader.is_doubted)
    if (error := _rate_error(group, leader)) > thresholds.RATE_AGREEMENT:
        return is_very_rare or (is_rare and error < thresholds.STRAY_RATE_ERROR)
    return is_rare or group.is_unsure or leader.is_doubted
