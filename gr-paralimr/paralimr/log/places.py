"""Whether two transmissions lie where one emitter's would."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from paralimr import thresholds


class _Placed(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def place(self) -> tuple[float, float]: ...


Placed = TypeVar("Placed", bound=_Placed)


def reach(frequency: Any, bandwidth: Any, larger: Callable[..., Any] = max) -> Any:
    """How far apart, in hertz, their centres may be. Arrays need their own `larger`."""
    return larger(
        thresholds.EMITTER_CENTRE_SHARE * bandwidth, thresholds.TUNING_ERROR * abs(frequency)
    )


def is_same_place(first: tuple[float, float], second: tuple[float, float], ratio: float) -> bool:
    """Each is a frequency and a bandwidth. One may be `ratio` times as wide as the other."""
    narrower, wider = sorted((first[1], second[1]))
    is_alike = wider <= ratio * max(narrower, reach(first[0], 0))
    return is_alike and abs(first[0] - second[0]) <= reach(first[0], wider)


def folder_of(label: str, place: tuple[float, float], folders: Iterable[Placed]) -> Placed | None:
    """The first that holds the recordings of such an emitter."""
    own, ratio = (each for each in folders if each.label == label), thresholds.EMITTER_WIDTH_RATIO
    return next((each for each in own if is_same_place(place, each.place, ratio)), None)
