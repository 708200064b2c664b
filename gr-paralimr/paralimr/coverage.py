"""What a survey says about itself."""

from typing import NamedTuple

LISTENING, OVERLOADED = "listening", "overloaded"


class Coverage(NamedTuple):
    """A stretch of the stream, and whether it was surveyed. Stretches follow one another."""

    state: str
    """"listening", or "overloaded" where the samples were skipped."""
    sample_start: int
    sample_count: int
    time: float
    duration: float
    sample_rate: float
    frequency: float | None = None
    model: str | None = None
    """The bundled name or the path of the one that listened."""

    def as_dict(self) -> dict[str, str | float | int]:
        return {name: value for name, value in self._asdict().items() if value is not None}
