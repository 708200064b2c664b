"""What a waterfall shows: the latest spectra, transmissions and overloads."""

import threading
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import Transmission
from paralimr.coverage import LISTENING, Coverage
from paralimr.dsp.spectrum import power_of
from paralimr.stream.clock import checked_frequency, checked_rate
from paralimr.thresholds import ASSUMED_RATE

ROWS, MAX_BINS, MIN_BINS = 400, 1024, 64
SEGMENTS_PER_ROW = 16
"""No more of a row's samples are transformed, so that the picture costs the same at any rate."""
MAX_TRANSMISSIONS = 2000


class View(NamedTuple):
    """Positions are sample numbers."""

    levels: np.ndarray
    """In dB, a row for each moment, the oldest first. NaN before the stream began."""
    start: int
    stop: int
    sample_rate: float
    frequency: float | None
    transmissions: list[Transmission]
    overloads: list[Coverage]


class BandHistory:
    """`view` may be called from another thread than the rest."""

    def __init__(self, sample_rate: float, frequency: float | None, seconds: float) -> None:
        self._rate, self._frequency = checked_rate(sample_rate), checked_frequency(frequency)
        self._seconds, self._lock = seconds, threading.Lock()
        self._transmissions: dict[int, Transmission] = {}
        self._overloads: list[Coverage] = []
        self._position = 0
        self._clear()

    def _clear(self) -> None:
        self._step = max(MIN_BINS, round(self._seconds * (self._rate or ASSUMED_RATE) / ROWS))
        bins = min(MAX_BINS, 1 << max(MIN_BINS, self._step // 4).bit_length() - 1)
        self._taper = np.hanning(bins).astype(np.float32)
        self._levels = np.full((ROWS, bins), np.nan, np.float32)
        self._held = np.zeros(min(self._step // bins, SEGMENTS_PER_ROW) * bins, np.complex64)

    def add_samples(self, samples: np.ndarray, position: int) -> None:
        with self._lock:
            if position < self._position:  # the flowgraph has started again
                self._transmissions, self._overloads = {}, []
                self._clear()
            self._position = position + len(samples)
            while len(samples):
                row, within = divmod(position, self._step)
                own, samples = samples[: self._step - within], samples[self._step - within :]
                room = self._held[within : within + len(own)]
                room[:], position = own[: len(room)], position + len(own)
                if within + len(own) == self._step:
                    self._levels[row % ROWS] = self._spectrum()

    def _spectrum(self) -> np.ndarray:
        with np.errstate(all="ignore"):
            powers = power_of(fft.fft(self._held.reshape(-1, len(self._taper)) * self._taper))
            return fft.fftshift(10 * np.log10(powers.mean(axis=0) + 1e-30))

    def add_transmission(self, found: Transmission) -> None:
        with self._lock:
            self._transmissions.pop(found.id, None)
            self._transmissions[found.id] = found
            if len(self._transmissions) > MAX_TRANSMISSIONS:
                ended = (n for n, each in self._transmissions.items() if each.state != "open")
                del self._transmissions[next(ended, found.id)]

    def add_coverage(self, stretch: Coverage) -> None:
        with self._lock:
            if (stretch.sample_rate, stretch.frequency) != (self._rate, self._frequency):
                self._rate, self._frequency = stretch.sample_rate, stretch.frequency
                self._transmissions = {
                    number: each
                    for number, each in self._transmissions.items()
                    if each.sample_start >= stretch.sample_start
                }
                self._clear()
            self._overloads = [each for each in self._overloads if self._is_in_view(each)]
            if stretch.state != LISTENING:
                self._overloads.append(stretch)

    def _is_in_view(self, span: Coverage | Transmission) -> bool:
        return span.sample_start + span.sample_count > self._position - ROWS * self._step

    def view(self) -> View:
        with self._lock:
            rows, found = self._position // self._step, self._transmissions.values()
            return View(
                np.roll(self._levels, -rows, axis=0),
                (rows - ROWS) * self._step,
                rows * self._step,
                self._rate,
                self._frequency,
                [each for each in found if each.state == "open" or self._is_in_view(each)],
                list(filter(self._is_in_view, self._overloads)),
            )
