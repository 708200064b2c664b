"""What a survey says about one transmission."""

from typing import Any, NamedTuple

import numpy as np

from paralimr.details import Details
from paralimr.stream import Settings


class Transmission(NamedTuple):
    """As a `Verdict`, but for all of one signal, from key-up to key-down."""

    id: int
    """Unique in the stream."""
    state: str
    """"open" when it has just been named, or named anew; "closed" when it has ended."""
    label: str
    confidence: float
    sample_start: int
    sample_count: int
    frequency_offset: float | None = None
    frequency: float | None = None
    bandwidth: float | None = None
    snr_db: float | None = None
    time: float | None = None
    duration: float | None = None
    """In seconds."""
    protocol: str | None = None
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
    band: tuple[float, float] = (0, 0)
    """Its edges in cycles a sample, which are known even if the sample rate is not."""
    patience: float = 0
    """How many samples of silence it takes to end it."""

    def as_dict(self) -> dict[str, Any]:
        """The known fields but `details`, as plain Python values. `band` is there only while the
        rate is unknown, as `band_low` and `band_high`."""
        fields = zip(self._fields[:-3], self, strict=False)
        known = {name: value for name, value in fields if value is not None}
        edges = dict(zip(("band_low", "band_high"), self.band, strict=True))
        return known if self.bandwidth else known | edges


class Burst(NamedTuple):
    """A transmission's own samples, centred and at a low rate. A long one comes in parts."""

    transmission: Transmission
    """As far as it is known. It is "closed" in the last part."""
    samples: np.ndarray
    sample_start: int
    """Of the first of them, in the stream."""
    centre: float
    """In cycles a sample of the stream."""
    rate: float
    """Samples here for each sample of the stream."""
    settings: Settings = Settings()
    """Of these samples, where the stream's are known. Without its centre, they have none."""

    def as_dict(self) -> dict[str, str | float | int]:
        """The transmission's, with the samples' own settings named as a radio's tags are."""
        own = zip(("rx_rate", "rx_freq", "rx_time"), self.settings, strict=True)
        known = {
            key: value for key, value in own if value is not None and self.settings.sample_rate
        }
        return {**self.transmission.as_dict(), "burst_start": self.sample_start, **known}
