"""One transmission's own samples, from its track's slices to the parts that are handed over."""

import numpy as np

from paralimr import thresholds
from paralimr.detection.extraction import Channel, Slice, channel_of
from paralimr.detection.track import Track
from paralimr.dsp.band import Band


class Keeper:
    """All parts have one rate. They have one centre too, and join in phase, unless it drifts."""

    def __init__(self) -> None:
        self._slices: list[Slice] = []
        self._band = Band(0, 0)
        self._last: Channel | None = None
        """The latest part, without its samples."""
        self._handed_until = 0

    def keep(self, own: Slice, track: Track) -> None:
        if not (self._slices or self._last):
            self._band = track.band
        self._slices.append(own)

    def take_over(self, other: "Keeper") -> None:
        """From another track of the same transmission. Where both kept a step, the wider stays."""
        if other._last and not self._last:
            self._band, self._last, self._handed_until = (
                other._band,
                other._last,
                other._handed_until,
            )
        both = sorted(self._slices + other._slices, key=lambda each: (each.start, each.bins.size))
        self._slices = list({s.start: s for s in both if s.start >= self._handed_until}.values())

    def is_due(self, track: Track, longest: float) -> bool:
        """`longest` is how many samples of the stream a part may wait for."""
        first, last = self._slices[0], self._slices[-1]
        is_full = len(self._slices) * last.bins.size > thresholds.EXTRACT_CHUNK_SAMPLES
        is_late = last.stop - first.start > longest or (longest < np.inf and self._has_left(track))
        return (is_full or is_late) and track.stop > last.start  # a pause may prove to be the end

    def forget(self) -> None:
        self._slices = []

    def part(
        self, track: Track, measured: Band, stop: int, is_last: bool, is_real: bool = False
    ) -> Channel | None:
        """All that is held, up to `stop`. The last part may be empty, and only bring the news."""
        slices, self._slices = self._slices, []
        if not slices:
            return (
                self._last.between(stop, stop)._replace(start=stop)
                if self._last and is_last
                else None
            )
        if not self._last:
            # A demodulator's loops need the measured centre, which the box only comes near.
            width = track.band.width + 2 * abs(measured.centre - self._band.centre)
            self._band = Band.around(measured.centre, min(width, 2 * track.band.width))
        whole = channel_of(
            slices, self._band.centre, thresholds.EXTRACTED_WIDTHS * self._band.width, is_real
        )
        part = whole.between(track.start, min(stop, slices[-1].stop))
        if not track.dc_carrier:  # it is the receiver's, and would close a demodulator's eye
            part.samples[:] -= np.multiply(*part.dc())
        self._last = part._replace(samples=part.samples[:0].copy())
        self._handed_until = slices[-1].stop
        if self._has_left(track):
            self._band = Band.around((track.latest_band or track.band).centre, self._band.width)
        return part

    def _has_left(self, track: Track) -> bool:
        """Whether it reaches past one edge of what is kept, and a move would bring it all in."""
        latest, kept = (
            track.latest_band or track.band,
            thresholds.EXTRACTED_WIDTHS * self._band.width,
        )
        return 0 < kept - latest.width < 2 * abs(latest.centre - self._band.centre)
