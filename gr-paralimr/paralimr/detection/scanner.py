"""From pushed samples to steps of the stream, each with the tracks that were heard in it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from paralimr import thresholds
from paralimr.detection.arrays import HOST
from paralimr.detection.boxes import Detection
from paralimr.detection.detector import Detector
from paralimr.detection.extraction import Blocks, overlap_of, transforms
from paralimr.detection.track import Track
from paralimr.detection.tracker import Tracker
from paralimr.dsp.band import Band
from paralimr.engines import Engine
from paralimr.measurement.clipping import is_clipped


@dataclass
class Step:
    """Its arrays hold only until the next step is asked for."""

    start: int
    stop: int
    heard: list[tuple[Track, Detection]]
    transform: Callable[[], np.ndarray]
    samples: np.ndarray
    not_finite: np.ndarray
    """Which of them were NaN or infinite, and are now zero."""

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.transform(), self.start)


class Scanner:
    """Where its steps fall depends only on the samples, never on how they were cut into calls."""

    def __init__(
        self,
        engine: Engine,
        limits: Sequence[Band],
        sample_rate: float,
        zoom: int,
        start: int,
        strongest_only: bool = False,
    ) -> None:
        self._limits, self._detector = limits, Detector(engine, zoom, strongest_only)
        self._step, self._overlap = self._detector.step, overlap_of(self._detector.step)
        self.tracker = Tracker(sample_rate, self._step)
        batch = max(self._detector.arrays.batch_samples, self._step)
        self._buffer = np.zeros(batch + 2 * self._overlap, np.complex64)
        self._not_finite = np.zeros(len(self._buffer), bool)
        self._held = 0
        self.position = start
        """Of the first sample that is in no step yet."""

    def push(self, samples: np.ndarray) -> Iterator[Step]:
        while len(samples):
            part, samples = np.split(samples, [len(self._buffer) - self._overlap - self._held])
            place = slice(self._overlap + self._held, self._overlap + self._held + len(part))
            self._buffer[place], self._held = part, self._held + len(part)
            parts = self._buffer[place].view(np.float32)
            self._not_finite[place] = False
            if not (np.isfinite(parts.max()) and np.isfinite(parts.min())):
                self._not_finite[place] = ~np.isfinite(part)
                self._buffer[place][self._not_finite[place]] = 0
            yield from self._scan((self._held - self._overlap) // self._step * self._step)

    def drain(self) -> Iterator[Step]:
        """All that is held, as no more samples follow on. The last step may be short."""
        while self._held:
            self._buffer[self._overlap + self._held :] = 0
            yield from self._scan(min(self._held, self._step))
        self._buffer[: self._overlap] = 0

    def skip(self, count: int) -> None:
        """After a drain. Tracks that were on are taken to go on through the samples skipped."""
        for track in self.tracker.tracks:
            track.stop += count * (self.position - track.stop < self.tracker.patience(track))
        self.position += count

    def room_round(self, track: Track, since: int) -> Band:
        """How far a filter can open: halfway to its neighbours, and within the search band."""
        band, core = track.band, Band.around(track.band.centre, track.band.width / 2)
        low, high = min(self._limits, key=lambda each: abs(each.centre - band.centre) / each.width)
        if high - low >= 1:
            low, high = Band.around(band.centre, 1)
        for other in self.tracker.neighbours_of(track, since):
            if other.centre < band.low:
                low = max(low, min((other.high + band.low) / 2, core.low))
            elif other.centre > band.high:
                high = min(high, max((other.low + band.high) / 2, core.high))
        return Band(low, high)

    def _scan(self, count: int) -> Iterator[Step]:
        if count <= 0:
            return
        samples, not_finite = (
            each[self._overlap :][:count] for each in (self._buffer, self._not_finite)
        )
        arrays, reach = self._detector.arrays, self._step + 2 * self._overlap
        placed = arrays.put(self._buffer[: (count - 1) // self._step * self._step + reach])
        steps = self._detector.detect(samples, placed[self._overlap :][:count], self.position)
        all_transforms = cache(lambda: arrays.fetched([transforms(placed, self._step, arrays)])[0])

        def transform(at: int) -> np.ndarray:
            if arrays is HOST:  # there, only the steps that some track wants are worth it
                return transforms(placed[at : at + reach], self._step)[0]
            return all_transforms()[at // self._step]

        for at, frames in zip(range(0, count, self._step), steps, strict=True):
            heard = []
            for detections in frames:
                heard += self.tracker.update([d for d in map(self._within_limits, detections) if d])
            own, start = slice(at, at + self._step), self.position
            self.position += len(samples[own])
            heard += self._dc_carriers(samples[own], start)
            if any(not track.was_clipped for track, _ in heard) and is_clipped(samples[own]):
                for track, _ in heard:
                    track.was_clipped = True
            yield Step(
                start, self.position, heard, partial(transform, at), samples[own], not_finite[own]
            )
        for each in (self._buffer, self._not_finite):
            each[: self._overlap + self._held - count] = each[count : self._overlap + self._held]
        self._held -= count

    def _dc_carriers(self, samples: np.ndarray, start: int) -> Iterator[tuple[Track, Detection]]:
        """In a pause, speech that is tuned exactly leaves only what the detector takes for DC."""
        for track in self.tracker.tracks:
            if track.dc_carrier:
                least, most = track.dc_carrier
                ratio, power = thresholds.SAME_CENTRE_POWER_RATIO, abs(complex(samples.mean())) ** 2
                if least / ratio < power < most * ratio:
                    detection = Detection(
                        track.band, [(start, start + len(samples))], track.probability, most, start
                    )
                    track.add(detection)
                    yield track, detection

    def _within_limits(self, detection: Detection) -> Detection | None:
        for limits in self._limits:
            band = detection.band.within(limits)
            if 2 * band.width >= min(limits.width, detection.band.width):
                return detection._replace(band=band)
        return None
