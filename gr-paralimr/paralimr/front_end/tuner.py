"""The streaming half of the front end: it parts the stream into quiet spans and tuned windows."""

from typing import NamedTuple

import numpy as np

from paralimr.front_end.band import EVERYTHING, Band
from paralimr.front_end.bursts import LONGEST_GAP_CYCLES, as_trains
from paralimr.front_end.sighting import MIN_SAMPLES, NOISE_TEST_CYCLES, Sighting, look

OCCUPANCY = 0.3
"""A signal's bandwidth over the sample rate of its windows, for models trained through here."""
FRAME = 1 << 15
"""The fewest new samples that are examined at once."""
MAX_STRETCH = 9 * FRAME
"""The most: a window of the narrowest signal."""
GUARD = FRAME // 16
"""The end of a quiet frame is examined again, in case a signal starts there."""
WINDOWS_PER_PIECE = 12
WINDOWS_TO_WAIT_FOR = 2.5
MIN_GAP = 512
MAX_DEPTH = 3
MEMORY = 4 * FRAME
"""For this long after a signal, a steady background far below it does not count as one."""


class Piece(NamedTuple):
    """A span of the stream. Pieces follow one another without gap or overlap."""

    start: int
    stop: int
    sighting: Sighting | None = None
    """None where there is only noise."""
    windows: np.ndarray | None = None
    """complex64 [count, window], evenly spread over the span. None for a burst's last scrap."""
    continues: bool = False
    """Whether it belongs to the same burst as the piece before."""
    is_finite: bool = True
    tuned: np.ndarray | None = None
    """On the first of the pieces that were tuned as one: all their samples, for teaching."""
    quiet: np.ndarray | None = None
    """The stream's own samples, where they were examined and hold only noise."""


class Tuner:
    """Where it looks depends only on the samples, never on how they were cut into calls."""

    def __init__(
        self, window: int, occupancy: float = OCCUPANCY, limits: Band = EVERYTHING, start: int = 0
    ) -> None:
        self._window, self._occupancy, self._limits = window, occupancy, limits
        self.settled = start
        """The first sample that is in no piece yet."""
        self._chunks: list[np.ndarray] = []
        self._held = 0
        self._wanted = FRAME
        self._samples = np.empty(0, np.complex64)
        self._origin = start
        self._pieces: list[Piece] = []
        self._followed: Sighting | None = None
        self._followed_until = 0
        self._unfinished: Piece | None = None

    def push(self, samples: np.ndarray) -> list[Piece]:
        self._chunks.append(samples)
        self._held += len(samples)
        if self._held < self._wanted:
            self._chunks[-1] = samples.copy()
            return []
        return self._examine(final=False)

    def flush(self) -> list[Piece]:
        return self._examine(final=True) if self._held else []

    def resume_at(self, start: int) -> None:
        """After a flush: go on further along the stream, as loyal to the last signal as before."""
        self._followed_until += start - self.settled
        self.settled, self._wanted = start, FRAME

    def _examine(self, final: bool) -> list[Piece]:
        self._samples, self._origin = np.concatenate(self._chunks), self.settled
        end = self.settled + self._held
        while end - self.settled >= self._wanted:
            stop, self._wanted = self.settled + self._wanted, FRAME
            self._scan_finite(stop, is_open=True)
        if final:
            self._scan_finite(end, is_open=False)
        self._chunks = [self._samples[self.settled - self._origin :].copy()]
        self._held, self._samples = end - self.settled, self._chunks[0]
        pieces, self._pieces = self._pieces, []
        return pieces

    def _stretch(self, stop: int) -> np.ndarray:
        return self._samples[self.settled - self._origin : stop - self._origin]

    def _scan_finite(self, stop: int, is_open: bool) -> None:
        """Scan between the runs of NaN and infinity."""
        finite = np.isfinite(self._stretch(stop).view(np.float32))
        if not finite.all():
            bad = self.settled + np.flatnonzero(~finite) // 2
            for run in np.split(bad, np.flatnonzero(np.diff(bad) > MIN_GAP) + 1):
                self._scan(int(run[0]), is_open=False)
                self._add(Piece(self.settled, int(run[-1]) + 1, is_finite=False))
            if is_open:
                return
        self._scan(stop, is_open)

    def _scan(self, stop: int, is_open: bool, depth: int = 0) -> None:
        """Make pieces up to `stop`. If the stream goes on, leave what needs more samples."""
        start = self.settled
        followed = self._followed if start < self._followed_until else None
        sighting = look(self._stretch(stop), self._limits, self._occupancy, followed)
        bursts = [] if sighting is None else sighting.bursts
        bursts = [(start + a, start + b) for a, b in bursts if b - a >= MIN_SAMPLES]
        fills = len(bursts) == 1 and bursts[0][1] - bursts[0][0] >= 0.8 * (stop - start)
        if sighting is None or not bursts or (fills and _is_background(sighting, followed)):
            stop = max(start, stop - GUARD) if is_open else stop
            self._add(Piece(start, stop, quiet=None if sighting else self._stretch(stop)))
            return
        is_settled = fills or depth == MAX_DEPTH
        if depth == 0:
            # Beside another signal the band seems too wide, and then keying seems many bursts.
            bursts = as_trains(bursts, 0.9 * (stop - start))
        cycle = 1 / sighting.tuned_width
        margin = 0 if is_settled else round(2 * cycle)
        for first, last in bursts:
            self._follow(sighting, last)
            self._scan_gap(first - margin, False, depth)
            self._follow(sighting, last)
            goes_on = is_open and stop - last < LONGEST_GAP_CYCLES * cycle
            if goes_on and self._wait_for_more(sighting, last, stop):
                return
            if is_settled:
                self._cut(sighting, start, last, goes_on)
            else:
                # Measured over the whole stretch, the band may be diluted or another burst's.
                self._scan(stop if goes_on else min(stop, last + margin), goes_on, depth + 1)
            if goes_on:
                return
        self._scan_gap(stop, is_open, depth)

    def _scan_gap(self, stop: int, is_open: bool, depth: int) -> None:
        """Between one signal's bursts there may be another's."""
        if is_open and stop - self.settled < FRAME // 2:
            return  # the next frame begins here
        if stop - self.settled >= MIN_GAP and depth < MAX_DEPTH:
            self._scan(stop, is_open, depth + 1)
        else:
            self._add(Piece(self.settled, stop))

    def _follow(self, sighting: Sighting, until: int) -> None:
        self._followed, self._followed_until = sighting, until + MEMORY

    def _wait_for_more(self, sighting: Sighting, last: int, stop: int) -> bool:
        windows = 0.95 if sighting.is_line else WINDOWS_TO_WAIT_FOR
        enough = windows * self._window / sighting.baseband.rate
        if sighting.is_noise_like:
            enough = max(enough, 1.1 * NOISE_TEST_CYCLES / sighting.tuned_width)
        held = stop - self.settled
        if last - self.settled >= enough or held >= MAX_STRETCH:
            return False
        # Growing by half each time bounds both the repeated work and the wait past a burst's end.
        self._wanted = min(MAX_STRETCH, (int(1.5 * held) // FRAME + 1) * FRAME)
        return True

    def _cut(self, sighting: Sighting, origin: int, last: int, goes_on: bool) -> None:
        """Make windows from here to `last`, out of a baseband that begins at `origin`."""
        start, window, rate = self.settled, self._window, sighting.baseband.rate
        tuned = sighting.baseband.samples[round((start - origin) * rate) :]
        tuned = tuned[: round((last - start) * rate)]
        before = self._unfinished
        earlier = before.sighting if before and before.stop == start else None
        continues = earlier is not None and sighting.band.overlaps(
            Band.around(earlier.band.centre, earlier.tuned_width)
        )
        if not len(tuned):
            self._add(Piece(start, last))
            return
        if (
            earlier
            and continues
            and (last - start) * earlier.baseband.rate < window / 3
            and not goes_on
        ):
            self._add(Piece(start, last, earlier, None, continues))
            return
        # A short rest waits for the next stretch. A long one would delay its verdict, so the
        # windows overlap to take it in.
        if goes_on and len(tuned) >= window and len(tuned) % window < rate * GUARD:
            whole = len(tuned) - len(tuned) % window
            last, tuned = min(last, start + round(whole / rate)), tuned[:whole]
        count = max(1, int(len(tuned) / window + 0.85))
        padded = np.pad(tuned, (0, window - len(tuned))) if len(tuned) < window else tuned
        offsets = np.linspace(0, len(padded) - window, count).astype(int)
        windows = np.lib.stride_tricks.sliding_window_view(padded, window)[offsets]
        done = 0
        for group in np.array_split(windows, -(-count // WINDOWS_PER_PIECE)):
            whole_cut, done = None if done else tuned, done + len(group)
            stop = start + (last - start) * done // count
            self._add(Piece(self.settled, stop, sighting, group, continues, tuned=whole_cut))
            continues = True
        if goes_on:
            self._unfinished = self._pieces[-1]
            self._wanted = min(MAX_STRETCH, max(FRAME, -(-(last - start) // FRAME) * FRAME))

    def _add(self, piece: Piece) -> None:
        if piece.stop > piece.start:
            self._pieces.append(piece)
            self.settled = piece.stop


def _is_background(sighting: Sighting, followed: Sighting | None) -> bool:
    """A spur or a distant station, uncovered by a pause in the signal being followed."""
    return (
        followed is not None
        and sighting.power < followed.power / 20
        and not sighting.band.resembles(followed.band, 0.5)
    )
