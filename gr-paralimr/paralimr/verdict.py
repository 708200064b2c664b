"""What the recogniser says about one span of the stream."""

from typing import NamedTuple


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

    def as_dict(self) -> dict[str, str | float | int]:
        """The known fields, as plain Python values."""
        return {name: value for name, value in self._asdict().items() if value is not None}
