"""A range of frequencies."""

from typing import NamedTuple


class Band(NamedTuple):
    """It may reach past ±0.5, where frequencies wrap round."""

    low: float
    high: float

    @classmethod
    def around(cls, centre: float, width: float) -> "Band":
        return cls(centre - width / 2, centre + width / 2)

    @property
    def centre(self) -> float:
        return (self.low + self.high) / 2

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def is_beside_centre(self) -> bool:
        """By more than its own width, so that it is neither the floor nor a DC offset's skirt."""
        return abs(self.centre) > self.width

    def holds(self, frequency: float) -> bool:
        return self.low < frequency < self.high

    def distance(self, other: "Band") -> float:
        return abs(wrapped(self.centre - other.centre))

    def overlaps(self, other: "Band") -> bool:
        return self.distance(other) < (self.width + other.width) / 2

    def resembles(self, other: "Band", tolerance: float) -> bool:
        """Whether the two differ by under `tolerance` of the wider one, in place and in width."""
        allowed = tolerance * max(self.width, other.width)
        return 2 * self.distance(other) < allowed and abs(self.width - other.width) < allowed

    def within(self, limits: "Band") -> "Band":
        if limits.width >= 1:
            return self if self.width <= 1 else Band.around(self.centre, 1)
        return Band(max(self.low, limits.low), min(self.high, limits.high))


EVERYTHING = Band(-0.5, 0.5)


def wrapped(frequency: float) -> float:
    return (frequency + 0.5) % 1 - 0.5
