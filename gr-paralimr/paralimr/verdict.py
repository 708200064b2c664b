"""What the recogniser says about one span of the stream."""

from typing import Any, NamedTuple

from paralimr.details import Details


class Verdict(NamedTuple):
    """A label for `sample_count` samples from `sample_start`, in the caller's own samples.

    The other fields are None where they are not known. Frequencies are in hertz, so they need a
    sample rate. `time` is in seconds, on the receiver's clock if it gave one and otherwise from
    the start of the stream.
    """

    label: str
    confidence: float
    sample_start: int
    sample_count: int
    frequency_offset: float | None = None
    frequency: float | None = None
    bandwidth: float | None = None
    snr_db: float | None = None
    time: float | None = None
    family: str | None = None
    family_confidence: float | None = None
    runner_up: str | None = None
    symbol_rate: float | None = None
    deviation: float | None = None
    subcarrier_spacing: float | None = None
    chirp_rate: float | None = None
    sideband: str | None = None
    drift: float | None = None
    clipped: bool | None = None
    bursts: int | None = None
    duty_cycle: float | None = None
    burst_period: float | None = None
    kind_of: str | None = None
    details: Details | None = None

    @property
    def is_bare(self) -> bool:
        """Whether it has nothing but its label, confidence, place and perhaps time."""
        return self.count(None) + (self.time is not None) == len(self) - 4

    def as_dict(self) -> dict[str, Any]:
        """The known fields but `details`, as plain Python values."""
        fields = zip(self._fields[:-1], self, strict=False)
        return {name: value for name, value in fields if value is not None}
