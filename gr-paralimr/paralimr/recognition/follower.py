"""Following the strongest track: it parts the stream into quiet spans and looks at one signal.

It knows no model, so that recordings to teach from pass through the very code that live ones do.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.detection.extraction import Slice, channel_of
from paralimr.detection.scanner import Scanner, Step
from paralimr.detection.spectrograms import FRAME, SIZES
from paralimr.detection.track import Track
from paralimr.dsp.band import EVERYTHING, Band
from paralimr.engines import Engine
from paralimr.measurement.units import Figures
from paralimr.recognition.tuning import Look, is_weak, look_at_track

CELL = SIZES[-1]
"""Samples: the finest that the spectrograms tell time."""
_QUIET, _NOT_FINITE = -1, -2


class Piece(NamedTuple):
    """A span of the stream. Pieces follow one another without gap or overlap."""

    start: int
    stop: int
    look: Look | None = None
    """None where there is only noise. Bursts in quick succession share one."""
    continues: bool = False
    """Whether it belongs to the same burst as the piece before."""
    is_sure: bool = True
    """Whether the detector was. If not, and it looks like noise, it is."""
    may_be_floor: bool = False
    """Whether it was always on, and lies where the noise inside a receiver's filter would."""
    of_track: Figures | None = None
    """Its track's figures, as they stood then."""
    is_finite: bool = True
    quiet: np.ndarray | None = None
    """The stream's own samples, where a whole step of them holds only noise."""


@dataclass
class _Run:
    """A stretch in which one track is the strongest, with any silences between its bursts."""

    track: Track
    start: int
    stop: int
    slices: list[Slice] = field(default_factory=list)


def _channel_width(track: Track) -> float:
    """What may be a carrier gets room for sidebands, and the more the shorter it is."""
    width, on_samples = track.band.width, max(track.on_samples, 1)
    if width >= thresholds.LINE_WIDTH and width * on_samples > thresholds.SHORT_LINE_CYCLES:
        return thresholds.CHANNEL_WIDTHS * width
    for_sidebands = max(thresholds.LINE_CHANNEL_WIDTH, thresholds.LINE_CHANNEL_SAMPLES / on_samples)
    return max(thresholds.CHANNEL_WIDTHS * width, min(1, for_sidebands))


class Follower:
    def __init__(
        self,
        detector: Engine,
        window: int,
        occupancy: float = thresholds.OCCUPANCY,
        limits: Band = EVERYTHING,
        sample_rate: float = 0,
        start: int = 0,
        keeps_all: bool = False,
    ) -> None:
        """With `keeps_all`, as teaching needs, every stretch is looked at, and noise is kept."""
        # A closer pass holds the stream back for longer, so it is only for a narrow search band.
        is_narrow = limits.width < thresholds.ZOOMED_WIDTH
        zoom = thresholds.ZOOM if is_narrow and sample_rate > thresholds.ZOOM_ABOVE_RATE else 1
        is_whole_band = limits.width >= 1  # or else the strongest signal may lie outside
        self._scanner = Scanner(detector, [limits], sample_rate, zoom, start, is_whole_band)
        self._window, self._occupancy, self._keeps_all = window, occupancy, keeps_all
        self._rest = thresholds.STEADY_REST_SECONDS * (sample_rate or thresholds.ASSUMED_RATE)
        self._is_one_sided = limits.low == 0
        self._first = self._origin = start
        self.settled = start
        """The first sample that is in no piece yet."""
        self._waiting: _Run | None = None
        self._followed: Track | None = None
        self._last = Piece(start, start)
        self._last_track: Track | None = None
        self._trusted_looks = 0
        """How many more may take the last one's band as it is."""
        self._measured_box = EVERYTHING
        """The detection at the last look that measured the band."""
        self._rests_until = 0.0

    def push(self, samples: np.ndarray) -> list[Piece]:
        return [piece for step in self._scanner.push(samples) for piece in self._advance(step)]

    def flush(self) -> list[Piece]:
        pieces = [piece for step in self._scanner.drain() for piece in self._advance(step)]
        return [*pieces, *self._finish(self._scanner.position)]

    def resume_at(self, start: int) -> None:
        """After a flush: go on further along the stream, as loyal to the last signal as before."""
        self._scanner.skip(start - self.settled)
        self.settled = self._origin = start

    def _advance(self, step: Step) -> Iterator[Piece]:
        yield from self._rested(step) or self._watched(step)
        self._scanner.tracker.close(self._scanner.tracker.silent(step.stop))

    def _rested(self, step: Step) -> list[Piece]:
        """The last look stands for a short while, if nothing in the whole band has changed."""
        last, track = self._last, self._last_track
        if step.stop > self._rests_until or last.stop != step.start or not (last.look and track):
            return []
        is_same = all(detection.is_repeat for _, detection in step.heard)
        if not is_same or track.stop != step.stop or step.not_finite.any():
            return []
        piece = last._replace(start=step.start, stop=step.stop, continues=True)
        return list(self._add(piece))

    def _watched(self, step: Step) -> Iterator[Piece]:
        for track, start, stop in self._strongest(step):
            waiting = self._waiting
            if track is None:
                yield from self._finish(start)
                yield from self._add(Piece(start, stop, is_finite=False))
            elif waiting and track in (waiting.track, waiting.track.absorbed_by):
                waiting.track, waiting.stop = track, stop
            else:
                yield from self._finish(start, is_quiet_after=False)
                self._waiting = _Run(track, start, stop)
            if (run := self._waiting) and not (run.slices and run.slices[-1].start == step.start):
                run.slices.append(step.blocks.around(run.track.band, _channel_width(run.track)))
        run = self._waiting
        if run and run.slices[-1].start < step.start:
            run.slices.append(step.blocks.around(run.track.band, _channel_width(run.track)))
        if not (run and self._should_wait(run, step.stop)):
            is_all_quiet = self._keeps_all and not step.heard and self.settled == step.start
            yield from self._finish(step.stop, quiet=step.samples.copy() if is_all_quiet else None)

    def _strongest(self, step: Step) -> Iterator[tuple[Track | None, int, int]]:
        """Which track that is from when to when. None stands for samples that are not finite."""
        followed = self._followed
        if followed and step.start - followed.stop > thresholds.LOYAL_FRAMES * FRAME:
            followed = None
        owners = np.full(-(-len(step.samples) // CELL), _QUIET)
        # Loyalty keeps it from flitting between stations. A bare carrier has earned none.
        is_loyal = followed is not None and not (self._last.look and self._last.look.is_line)
        favourite = followed if is_loyal else None
        heard = sorted(
            step.heard,
            key=lambda each: each[1].power * thresholds.LOYALTY ** (each[0] is favourite),
        )
        for number, (track, detection) in enumerate(heard):
            is_steady = detection.on_samples == len(step.samples) and track is not followed
            strongest = max(heard[-1][1].power, followed.power if followed else 0)
            if is_steady and detection.power * thresholds.BACKGROUND_RATIO < strongest:
                continue  # a spur or a distant station, uncovered by a pause
            for start, stop in detection.bursts:
                owners[(start - step.start) // CELL : -((step.start - stop) // CELL)] = number
        if step.not_finite.any():
            owners[np.flatnonzero(step.not_finite) // CELL] = _NOT_FINITE
        edges = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), len(owners)]
        for first, end in itertools.pairwise(edges):
            start, stop = step.start + first * CELL, min(step.stop, step.start + end * CELL)
            if (owner := owners[first]) == _NOT_FINITE:
                yield None, start, stop
            elif owner != _QUIET:
                track, detection = heard[owner]
                # What a stronger signal leaves of another may be only its own blurred edges.
                shortest = min(end - begin for begin, end in detection.bursts)
                if stop - start >= min(shortest / 2, 2 * SIZES[0]):
                    self._followed = track
                    yield track, start, stop

    def _should_wait(self, run: _Run, now: int) -> bool:
        cycle = 1 / run.track.band.width
        goes_on = now - run.stop < thresholds.MIN_GAP_CYCLES * cycle
        wanted = thresholds.WAITED_WINDOWS * self._window * self._occupancy * cycle
        if self._last.look and self._last_track is run.track and is_weak(self._last.look.snr_db):
            wanted = thresholds.LONG_LOOK_CYCLES * cycle
        is_short = run.stop - run.start < wanted
        return goes_on and is_short and now - self.settled < thresholds.MAX_HELD_FRAMES * FRAME

    def _finish(
        self, until: int, is_quiet_after: bool = True, quiet: np.ndarray | None = None
    ) -> Iterator[Piece]:
        """Make pieces of the run that waits, and of the silence from there up to `until`."""
        if run := self._waiting:
            self._waiting = None
            yield from self._pieces_of(run, until)
        if is_quiet_after:
            yield from self._add(Piece(self.settled, until, quiet=quiet))

    def _pieces_of(self, run: _Run, until: int) -> Iterator[Piece]:
        track, last = run.track, self._last
        cycle = 1 / track.band.width
        gap = thresholds.MIN_GAP_CYCLES * cycle
        continues = (
            last.look is not None and self._last_track is track and run.start - last.stop < gap
        )
        is_scrap = (
            run.stop - run.start
            < thresholds.MIN_WINDOW_SHARE * self._window * self._occupancy * cycle
        )
        if continues and is_scrap:  # too short to judge by itself
            look, bursts = last.look, [(run.start, run.stop)]
        else:
            look = self._look_at(run, until, last.look if continues else None)
            bursts = list(look.bursts) if look else []
            # Where the look sees no edge, the detector's stands.
            if look and not look.tuned_bursts[0][0]:
                bursts[0] = (max(bursts[0][0], min(run.start, bursts[0][1] - 1)), bursts[0][1])
            if look and look.tuned_bursts[-1][1] == len(look.tuned):
                bursts[-1] = (bursts[-1][0], run.stop)
        self._last_track, is_sure = track, track.is_sure
        may_be_floor = track.start - self._first <= gap and self._may_be_a_filters(look)
        figures = track.figures()
        # A short silence at either end of what has been seen may be a run of zeros.
        blur = thresholds.SMOOTHING_CYCLES * cycle
        unseen = gap if look and look.dc_power else blur  # the detector is blind to a carrier at DC
        is_on_frame = (self.settled - self._origin) % FRAME == 0
        is_from_first = is_on_frame and run.start - self.settled < unseen
        is_to_last = until - run.stop < (blur if (until - self._origin) % FRAME else gap)
        is_to_last &= until == self._scanner.position
        for number, (start, stop) in enumerate(bursts):
            continues = continues and not number and start - self.settled < gap
            if not (continues or (is_from_first and start <= run.start)):
                yield from self._add(Piece(self.settled, min(start, until)))
            stop = until if is_to_last and stop >= run.stop else min(stop, until)
            yield from self._add(
                Piece(self.settled, stop, look, continues, is_sure, may_be_floor, figures)
            )

    def _may_be_a_filters(self, look: Look | None) -> bool:
        """A receiver's filter is centred, or very deep, or else in its audio."""
        if look is None or look.snr_db is None or look.snr_db > thresholds.FILTER_DEPTH_DB:
            return True
        is_centred = abs(look.band.centre) < thresholds.SAME_CENTRE_SHARE * look.band.width
        return is_centred or self._is_one_sided

    def _look_at(self, run: _Run, until: int, before: Look | None) -> Look | None:
        band, tolerance = run.track.band, thresholds.STEADY_BAND_TOLERANCE
        whole = channel_of(run.slices, band.centre, _channel_width(run.track))
        margin = max(CELL, round(thresholds.SMOOTHING_CYCLES / band.width))
        channel = whole.between(
            max(self.settled, run.start - margin), min(until, run.stop + margin)
        )
        room = self._scanner.room_round(run.track, run.start)
        latest = run.track.latest_band or band
        if before and (
            before.is_line
            or before.has_amplitude_sidebands
            or not self._measured_box.resembles(latest, tolerance)
        ):
            before = None
        like = before if self._trusted_looks else None
        look = look_at_track(run.track, channel, room, self._window, self._occupancy, like)
        if like:
            self._trusted_looks -= 1
        else:
            self._measured_box = latest
            is_steady = look and before and look.band.resembles(before.band, tolerance)
            self._trusted_looks = thresholds.UNMEASURED_LOOKS if is_steady else 0
        may_rest = (like or self._trusted_looks) and look and not is_weak(look.snr_db)
        self._rests_until = run.stop + self._rest if may_rest and not self._keeps_all else 0
        return look

    def _add(self, piece: Piece) -> Iterable[Piece]:
        if piece.stop <= piece.start:
            return ()
        self.settled, self._last = piece.stop, piece
        return (piece,)
