"""One look at a stretch of the stream: its strongest signal, tuned, and when that is on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paralimr.front_end import statistics
from paralimr.front_end.band import Band
from paralimr.front_end.bursts import find_bursts
from paralimr.front_end.search import MIN_WIDTH, Signal, strongest_signal
from paralimr.front_end.spectrum import Baseband, Spectrum, power_of

MIN_SAMPLES = 40
"""Anything shorter is an impulse."""
LINE_WIDTH = 4 * MIN_WIDTH
MIN_CYCLES = 112
"""A short burst is tuned wide enough to last this many cycles of its bandwidth."""
NOISE_TEST_CYCLES = 3000
"""It takes this many cycles to be sure that a hump in the spectrum is only noise."""


@dataclass
class Sighting:
    band: Band
    """As measured."""
    tuned_width: float
    power: float
    """In the stream's own scale."""
    snr_db: float | None
    is_line: bool
    has_amplitude_sidebands: bool
    dc_power: float
    """Of the mean where that is the signal's own carrier, else 0."""
    baseband: Baseband
    bursts: list[tuple[int, int]]
    """In samples of the stretch."""

    @cached_property
    def is_noise_like(self) -> bool:
        samples = self.baseband.samples
        cycles = len(samples) * self.tuned_width / self.baseband.rate
        return statistics.distance_from_gaussian(samples) < 0.15 + 4 / cycles**0.5

    @cached_property
    def is_surely_noise(self) -> bool:
        return statistics.distance_from_gaussian(self.baseband.samples) < 0.1

    @cached_property
    def has_cyclic_prefix(self) -> bool:
        samples_per_cycle = self.baseband.rate / self.tuned_width
        return statistics.has_cyclic_prefix(self.baseband.samples, samples_per_cycle)


def look(
    samples: np.ndarray, limits: Band, occupancy: float, followed: Sighting | None
) -> Sighting | None:
    """None if finite `samples` hold only noise. `occupancy` is bandwidth over the tuned rate."""
    if len(samples) * limits.width < MIN_SAMPLES:
        return None
    peak = float(np.abs(samples.view(np.float32)).max())
    if peak < np.finfo(np.float32).tiny:
        return None
    spectrum, signal = _search(samples, peak, limits, followed)
    if _is_only_noise(spectrum, signal, limits):
        return None
    band = signal.band if signal else limits
    narrowest = LINE_WIDTH if signal and signal.is_line else MIN_WIDTH
    width = min(1.0, max(band.width, narrowest, MIN_CYCLES / len(samples)))
    passband = Band.around(band.centre, 2 * width if width < 0.4 else 1).within(
        signal.room if signal else limits
    )
    taper = 0.15 * max(0.0, passband.width - width) if passband.width < 0.8 else 0.0
    baseband = spectrum.cut(band.centre, width / occupancy, [passband.within(limits)], taper)
    # Where the signal fills the view, the spectrum's floor is the signal's own skirt.
    noise_power = signal.noise_density * min(passband.width, 1.5 * width) / 2 if signal else 0.0
    bursts = find_bursts(baseband.samples, baseband.rate / width, noise_power)
    return Sighting(
        band=band,
        tuned_width=width,
        power=(signal.power if signal else float(power_of(baseband.samples).mean())) * peak**2,
        snr_db=signal.snr_db if signal else None,
        is_line=bool(signal and signal.is_line),
        has_amplitude_sidebands=bool(signal and signal.has_amplitude_sidebands),
        dc_power=abs(spectrum.dc * peak) ** 2 if spectrum.keeps_dc else 0.0,
        baseband=baseband,
        bursts=[
            (round(start / baseband.rate), min(len(samples), round(end / baseband.rate)))
            for start, end in bursts
        ],
    )


def _search(
    samples: np.ndarray, peak: float, limits: Band, followed: Sighting | None
) -> tuple[Spectrum, Signal | None]:
    """The mean is a DC spike, unless a signal at exactly zero frequency has it as its carrier."""
    spectrum = Spectrum(samples, peak)
    followed_band = followed.band if followed else None
    dc_power = abs(spectrum.dc) ** 2
    may_be_carrier = limits.low < 0 < limits.high and dc_power > 0
    # In a pause, all of an FM signal's power goes to its carrier.
    was_carrier = followed and 0 < followed.dc_power / 2 < dc_power * peak**2 < 2 * followed.power
    if not (may_be_carrier and was_carrier):
        signal = strongest_signal(spectrum, limits, followed_band)
        if not (may_be_carrier and signal and dc_power > 0.1 * signal.power):
            return spectrum, signal
        reach = min(0.5, abs(signal.band.centre) + signal.band.width)
        if not statistics.is_in_step_with(spectrum.view(Band(-reach, reach)).samples, spectrum.dc):
            return spectrum, signal
    spectrum = Spectrum(samples, peak, keep_dc=True)
    return spectrum, strongest_signal(spectrum, limits, followed_band)


def _is_only_noise(spectrum: Spectrum, signal: Signal | None, limits: Band) -> bool:
    """Filtered noise is a hump like any signal, but steady, Gaussian and without repeats."""
    band = signal.band if signal else limits
    cycles = len(spectrum) * band.width
    if signal and cycles < NOISE_TEST_CYCLES:
        return False
    view = spectrum.view(band).samples
    if power_of(view[:4096]).max() < 1e-12 and power_of(view).max() < 1e-12:
        return True  # a constant, less its mean, leaves only rounding
    if statistics.distance_from_gaussian(view) > max(0.06, (3 if signal else 9) / cycles**0.5):
        return False
    if find_bursts(view, 1, 0) != [(0, len(view))] and statistics.kurtosis(view) > 2.04:
        return False
    return not (signal and statistics.has_cyclic_prefix(view, 1))
