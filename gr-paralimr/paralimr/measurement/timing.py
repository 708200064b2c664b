"""When a track was on: its bursts, their share of its time, and their period."""

import itertools
from collections import deque
from statistics import fmean, median

from paralimr import thresholds
from paralimr.detection.spectrograms import FRAME


class Bursts:
    def __init__(self) -> None:
        self.count = self.on_samples = 0
        self._starts: deque[int] = deque(maxlen=thresholds.TIMED_BURSTS)
        self._stop = 0

    def add(self, spans: list[tuple[int, int]], frame_start: int, least_gap: float) -> None:
        for start, stop in spans:
            # A gap of just whole frames is the detector's, and not the transmitter's.
            was_missed = start == frame_start and not (frame_start - self._stop) % FRAME
            if not self.count or (start - self._stop > least_gap and not was_missed):
                self.count += 1
                self._starts.append(start)
                self._stop = start
            self.on_samples += max(0, stop - self._stop)
            self._stop = max(self._stop, stop)

    @property
    def period(self) -> float | None:
        """In samples, if most of the latest bursts keep to one."""
        # The first may have begun before the stream did.
        starts = list(self._starts)[self.count == len(self._starts) :]
        if len(steps := [later - earlier for earlier, later in itertools.pairwise(starts)]) < 2:
            return None
        usual = median(steps)
        regular = [
            step for step in steps if abs(step - usual) < thresholds.PERIOD_TOLERANCE * usual
        ]
        return fmean(regular) if len(regular) >= thresholds.REGULAR_SHARE * len(steps) else None
