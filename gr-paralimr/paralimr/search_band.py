"""Where to look for a signal: at offsets from the centre, or at radio frequencies."""

from collections.abc import Iterable
from numbers import Real
from typing import NamedTuple

import numpy as np

from paralimr.dsp.band import Band
from paralimr.errors import ParalimrError
from paralimr.stream import Settings
from paralimr.units import format_hertz, parse_hertz

Offsets = tuple[float, float]


class RadioBand(NamedTuple):
    """A search band in radio frequencies, which stays where it is when the receiver retunes."""

    low: float
    high: float

    def offsets(self, sample_rate: float, centre: float | None) -> Offsets | None:
        """None if a receiver so tuned cannot see it."""
        if centre is None or not centre - sample_rate / 2 < self.high:
            return None
        low, high = self.low - centre, self.high - centre
        return (low, high) if low < sample_rate / 2 else None


class TypedBand(NamedTuple):
    """A band as a person gives it, which may be either kind."""

    low: float
    high: float
    is_signed: bool = False

    @classmethod
    def parse(cls, text: str) -> "TypedBand":
        edges = [edge.strip() for edge in text.split(":")]
        low, high = map(parse_hertz, edges)
        return cls(low, high, any(edge.startswith(("+", "-", "−")) for edge in edges))

    def resolved(self, sample_rate: float, centres: Iterable[float | None]) -> Offsets | RadioBand:
        """A signed band is offsets. Another is radio frequencies, if it fits as such."""
        low, high, half = self.low, self.high, sample_rate / 2
        known = sorted({centre for centre in centres if centre is not None})
        if self.is_signed or not known or not sample_rate:
            if sample_rate and low >= half and not self.is_signed:
                raise ParalimrError(
                    f"the band {self} lies outside the ±{format_hertz(half, 7)} around the centre; "
                    "if it is radio frequencies, give the centre with --frequency"
                )
            return low, high
        band = RadioBand(low, high)
        if any(centre - half <= low and high <= centre + half for centre in known):
            return band
        if -half <= low and high <= half:
            return low, high
        if any(band.offsets(sample_rate, centre) for centre in known):
            return band
        if low < half:
            return low, high
        whole = TypedBand(known[0] - half, known[-1] + half)
        raise ParalimrError(f"the band {self} lies outside the receiver's {whole}")

    def __str__(self) -> str:
        return f"{format_hertz(self.low, 9)} to {format_hertz(self.high, 9)}"


SearchBand = Offsets | RadioBand | TypedBand


def search_limits(
    band: SearchBand | None,
    settings: Settings,
    is_real: bool = False,
) -> Band | None:
    """In cycles a sample, or None if a radio band is out of view.

    Offsets are in hertz, unless the sample rate is 0. Real samples mirror their spectrum, so only
    its upper half is searched.
    """
    rate, whole = settings.sample_rate or 1, Band(0 if is_real else -0.5, 0.5)
    if band is None:
        return whole
    if isinstance(band, TypedBand):  # its meaning has waited for tags to give the centre
        try:
            band = band.resolved(settings.sample_rate, [settings.frequency])
        except ParalimrError:
            if settings.frequency is None:
                raise
            return None
    offsets = band.offsets(rate, settings.frequency) if isinstance(band, RadioBand) else band
    if not settings.sample_rate and max(map(abs, band)) > 0.5:
        raise ParalimrError(
            f"a band in hertz, as {band[0]:g}:{band[1]:g} is, needs the sample rate"
        )
    low, high = offsets or (0, 0)
    limits = Band(max(low / rate, whole.low), min(high / rate, whole.high))
    if limits.width > 0:
        return limits
    if isinstance(band, RadioBand):
        return None
    raise ParalimrError(
        f"the band {band[0]:.9g}:{band[1]:.9g} must cover some of "
        f"the ±{rate / 2:g} around the centre"
    )


def checked_band(band: SearchBand) -> SearchBand:
    if isinstance(band, TypedBand):
        return band
    is_pair = np.shape(band) == (2,) and all(isinstance(edge, Real) for edge in band)
    if not is_pair or not band[0] < band[1]:
        raise ParalimrError(f"the band must be a low and a higher frequency, not {band}")
    return band if isinstance(band, RadioBand) else (float(band[0]), float(band[1]))
