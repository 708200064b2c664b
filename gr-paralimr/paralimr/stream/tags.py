"""The tags with which a receiver announces its settings, and parting a stream at tags."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

SETTING_OF_TAG = {"rx_rate": "sample_rate", "rx_freq": "frequency", "rx_time": "time"}

Announcement = dict[str, float]
"""Some of the fields of `Settings`, as the tags on one sample give them."""
Tag = TypeVar("Tag")


def announcement_of(tags: Iterable[tuple[str, Any]]) -> Announcement:
    """From keys and values. Other tags, and values that make no sense, are passed over."""
    announcement = {}
    for key, value in tags:
        if (setting := SETTING_OF_TAG.get(key)) is None:
            continue
        try:
            # UHD's time is a pair of whole and fractional seconds.
            number = float(sum(value) if isinstance(value, tuple) else value)
        except (TypeError, ValueError):
            continue
        if math.isfinite(number) and (setting != "sample_rate" or number > 0):
            announcement[setting] = number
    return announcement


def split_at(
    samples: np.ndarray, tags: Iterable[tuple[int, Tag]]
) -> Iterator[tuple[list[Tag], np.ndarray]]:
    """Runs of samples, each with the tags of its first. Tags come with their place."""
    by_place: dict[int, list[Tag]] = {0: []} if len(samples) else {}
    for place, tag in tags:
        by_place.setdefault(place, []).append(tag)
    starts = sorted(by_place)
    for start, stop in zip(starts, [*starts[1:], len(samples)], strict=False):
        yield by_place[start], samples[start:stop]
