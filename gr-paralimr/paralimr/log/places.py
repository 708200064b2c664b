"""Whether two transmissions lie where one emitter's would."""

from paralimr import thresholds


def reach(frequency: float, bandwidth: float) -> float:
    """How far apart, in hertz, their centres may be."""
    return max(
        thresholds.EMITTER_CENTRE_SHARE * bandwidth, thresholds.TUNING_ERROR * abs(frequency)
    )


def is_same_place(first: tuple[float, float], second: tuple[float, float], ratio: float) -> bool:
    """Each is a frequency and a bandwidth. One may be `ratio` times as wide as the other."""
    narrower, wider = sorted((first[1], second[1]))
    is_alike = wider <= ratio * max(narrower, reach(first[0], 0))
    return is_alike and abs(first[0] - second[0]) <= reach(first[0], wider)
