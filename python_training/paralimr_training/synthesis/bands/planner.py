"""Which stations are on the air in a band, and where and when."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import FRAME
from paralimr_training.synthesis.bands import stations, waveforms
from paralimr_training.synthesis.bands.stations import Station
from paralimr_training.synthesis.live import analogue, multicarrier
from paralimr_training.synthesis.live.emission import Emission, log_uniform, pick

MAX_STATIONS = 200


class _Place(NamedTuple):
    low: float
    high: float
    start: int
    stop: int


class Planner:
    """Places stations so that none lies on another, though they may be close on both axes."""

    def __init__(
        self, rng: np.random.Generator, frames: int, zoom: int, low: float, high: float
    ) -> None:
        self._rng, self._frames, self._low, self._high = rng, frames, low, high
        self._length, self._zoom, self._bin = frames * FRAME, zoom, 1 / BINS / zoom
        self._taken: list[_Place] = []
        self._loudest = pick(rng, (15, 25, 35, 50, 62), (1.5, 2, 3, 2.5, 1))

    def stations(self) -> Iterator[Station]:
        rng, span = self._rng, self._high - self._low
        if rng.random() < 0.5:  # the user has tuned to one signal
            shares = (
                log_uniform(rng, 3e-4, 0.01),
                log_uniform(rng, 0.01, 0.5),
                rng.uniform(0.4, 1.05),
            )
            width, middle = span * pick(rng, shares, (0.9, 2, 1.3)), (self._low + self._high) / 2
            off_tune = pick(rng, (0, 0.3 * width, 0.1 * abs(span - width)), (2, 1.5, 4))
            centre = middle * (width > 0.01 or self._low > 0) + rng.normal(0, off_tune)
            yield from self._one(width, centre, louder=8)
            for side in (-1, 1) if width < span / 3 and rng.random() < 0.3 else ():
                other = width * log_uniform(rng, 0.5, 2)
                yield from self._one(other, centre + side * (width + other) * rng.uniform(0.63, 1))
            if rng.random() < 0.5 / self._zoom:
                return
        elif rng.random() < 0.04:
            yield from self._transponders()
            return
        for _ in range(self._zoom):
            if rng.random() < 0.25:
                yield from self._grid()
        if rng.random() < 0.06:
            yield from self._talkers()
        if rng.random() < 0.08:
            yield from self._hopper()
        if rng.random() < 0.25:
            for _ in range(int(log_uniform(rng, 1, 25))):  # spurs, which are carriers like any
                yield from self._one(1e-4, transmitter=waveforms.carrier, is_steady=True)
        count = int(log_uniform(rng, 1, 24) * self._zoom**0.7)
        widths = [span * log_uniform(rng, 1e-4 / self._zoom, 0.5) for _ in range(count)]
        for width in sorted(widths, reverse=True):
            yield from self._one(width)

    def _snr_db(self, width: float) -> float:
        lowest = -4 if width > 0.02 else 0 if width > 0.002 else 4
        return lowest + (self._loudest - lowest) * self._rng.random() ** 1.2

    def _emission(self, transmitter: waveforms.Transmitter, width: float) -> Emission:
        emission = transmitter(self._rng, stations.cycles_of(width, self._length))
        if self._rng.random() < 0.15:  # the same packet or symbol over and over, which makes a comb
            period = int(log_uniform(self._rng, 25, 1000) / emission.bandwidth)
            repeated = np.resize(emission.samples[-period:], len(emission.samples))
            is_repeat = np.arange(len(repeated)) // period % 8 < self._rng.integers(2, 12)
            if repeated.any():
                return emission._replace(samples=np.where(is_repeat, repeated, emission.samples))
        return emission

    def _claim(self, centre: float, width: float, spans: list[tuple[int, int]]) -> bool:
        reach = 0.62 * width + 1.2 * self._bin
        if not spans or len(self._taken) >= MAX_STATIONS:
            return False
        new = _Place(centre - reach, centre + reach, spans[0][0], spans[-1][1])
        for old in self._taken:
            if old.low < new.high and new.low < old.high:
                # In one frame, signals of like bands cannot be told apart by their times.
                widths = sorted([old.high - old.low, new.high - new.low])
                unit = self._zoom * FRAME if widths[1] < 2 * widths[0] else 1
                if old.start // unit <= new.stop // unit and new.start // unit <= old.stop // unit:
                    return False
        self._taken.append(new)
        return True

    def _one(
        self,
        width: float,
        centre: float | None = None,
        transmitter: waveforms.Transmitter | None = None,
        is_steady: bool = False,
        louder: float = 0,
    ) -> Iterator[Station]:
        """Or none, if there is no room for it."""
        rng, snr_db = self._rng, self._snr_db(width) + louder * self._rng.random()
        transmitter = transmitter or waveforms.any_transmitter(rng, width)
        spans = [(0, self._length)] if is_steady else stations.keying(rng, self._length, width)
        if centre is None:
            centre = rng.uniform(self._low + width / 3, self._high - width / 3)
            if self._taken and rng.random() < 0.25:  # right beside another
                other, side = self._taken[rng.integers(len(self._taken))], rng.choice([-1, 1])
                centre = other[int(side > 0)] + side * (width + 2 * self._bin) * rng.uniform(
                    0.63, 1.5
                )
        # A steady line at the centre is a DC offset, and steady noise there the receiver's filter.
        is_gaussian = transmitter in (analogue.noise_like, multicarrier.ofdm)
        is_line = is_gaussian or transmitter in (waveforms.carrier, waveforms.morse)
        is_dc = abs(centre) < 2 * self._bin and width < (4 if is_line else 1.5) * self._bin
        is_floor = is_gaussian and width > 0.7 * (self._high - self._low) and len(spans) == 1
        is_fit = self._low < centre < self._high and not is_dc and not is_floor
        if is_fit and self._claim(centre, width, spans):
            emission = self._emission(transmitter, width)
            yield stations.on_the_air(rng, emission, spans, self._frames, centre, width, snr_db)

    def _grid(self) -> Iterator[Station]:
        """Neighbours on a channel plan, which often share a kind, a level and a start."""
        rng, span = self._rng, self._high - self._low
        spacing = min(log_uniform(rng, 5 * self._bin, 0.25 / self._zoom), span / 2)
        count = int(min(log_uniform(rng, 2, 40 if self._frames > 2 else 400), span / spacing))
        first = rng.uniform(self._low, self._high - count * spacing + 1e-9) + spacing / 2
        width = spacing * rng.uniform(0.4, 0.8)
        kinds = [waveforms.channel_transmitter(rng) for _ in range(rng.integers(1, 4))]
        emissions = [self._emission(kind, width) for kind in kinds]
        level, spread = max(self._snr_db(width), 8), pick(rng, (0.5, 5, 13), (1, 2, 2))
        shared = pick(
            rng, ([(0, self._length)], stations.keying(rng, self._length, width), []), (3, 1, 2)
        )
        for centre in first + spacing * np.arange(count):
            spans = shared or stations.keying(rng, self._length, width)
            if rng.random() < 0.9 and self._claim(centre, 0.8 * width - 2 * self._bin, spans):
                emission = emissions[rng.integers(len(emissions))]
                snr_db = level + spread * rng.uniform(-1, 1)
                yield stations.on_the_air(rng, emission, spans, self._frames, centre, width, snr_db)

    def _talkers(self) -> Iterator[Station]:
        """A slice of short wave: a few stations in conversation, each a good part of the band."""
        rng = self._rng
        width = (self._high - self._low) * log_uniform(rng, 0.02, 0.2)
        for _ in range(rng.integers(1, 6)):
            yield from self._one(width, transmitter=waveforms.spoken_ssb)

    def _transponders(self) -> Iterator[Station]:
        """Rare, short bursts of keying that is about as fast as the sample rate."""
        rng = self._rng
        width, chips = (
            rng.uniform(0.4, 1) * (self._high - self._low),
            int(log_uniform(rng, 100, 400)),
        )
        starts = np.sort(rng.integers(self._length - 500, size=rng.integers(1, 12) * self._frames))
        spans = [(start, start + chips) for start in starts.tolist()]
        keying = np.repeat(np.eye(2)[rng.integers(2, size=1000)].ravel(), 4).astype(np.complex64)
        centre, snr_db = (self._low + self._high) / 2 + rng.normal(0, 0.03), rng.uniform(6, 30)
        yield stations.on_the_air(
            rng, Emission(keying, 0.25), spans, self._frames, centre, width, snr_db
        )

    def _hopper(self) -> Iterator[Station]:
        """Each hop is a transmission of its own."""
        rng = self._rng
        width = (self._high - self._low) * log_uniform(rng, 0.005, 0.1)
        dwell = int(max(log_uniform(rng, 60, 1500) / width, self._length / 20))
        emission, snr_db = (
            self._emission(waveforms.channel_transmitter(rng), width),
            self._snr_db(width),
        )
        for start in range(0, self._length, int(dwell * rng.uniform(1, 2))):
            spans = [(start, min(self._length, start + dwell))]
            centre = rng.uniform(self._low + width, self._high - width)
            if self._claim(centre, width, spans):
                yield stations.on_the_air(rng, emission, spans, self._frames, centre, width, snr_db)
