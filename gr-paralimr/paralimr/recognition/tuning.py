"""Fine tuning: from a track's channel to the windows that models expect.

The detector's box is only a guide. The band is measured here, as it was for the model's training
windows, and the signal is centred and resampled by that. Frequencies are the channel's own.
"""

from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.detection.extraction import Channel
from paralimr.front_end import statistics
from paralimr.front_end.band import Band
from paralimr.front_end.bursts import as_trains, find_bursts
from paralimr.front_end.humps import Hump, PowerSpectrum
from paralimr.front_end.sidebands import find_sidebands
from paralimr.front_end.spectrum import Spectrum, power_of


class Look(NamedTuple):
    """What a stretch of one track shows."""

    band: Band
    """As measured, in the stream's frequencies."""
    snr_db: float | None
    windows: np.ndarray
    tuned: np.ndarray
    """Centred and resampled, gaps and all."""
    occupancy: float
    is_keyed: bool
    """Whether it goes off and comes on again."""
    has_amplitude_sidebands: bool
    cycles: float
    """How long it was on."""


class _Measure(NamedTuple):
    band: Band
    power: float = 0
    noise_density: float = 0
    is_line: bool = False
    carrier: Band | None = None


def look_at(channel: Channel, box: Band, room: Band, window: int, occupancy: float) -> Look | None:
    """`room` is how far a filter can open before it lets a neighbour in. None if it is silent."""
    count = len(channel.samples)
    peak = float(np.abs(channel.samples.view(np.float32)).max(initial=0))
    if count < thresholds.IMPULSE_SAMPLES or not np.finfo(np.float32).tiny < peak < np.inf:
        return None
    flat = Band.around(0, channel.flat)
    room, box = channel.inside(room).within(flat), channel.inside(box)
    samples = _without_dc(channel.samples / np.float32(peak), -channel.centre / channel.rate, box)
    spectrum = Spectrum(samples, 1, keep_dc=True)
    measure = _measured(spectrum, box, room, flat)
    band, is_line, has_amplitude_sidebands = measure.band, measure.is_line, False
    if measure.carrier:
        carrier = spectrum.peak_within(measure.carrier)
        least = max(band.width, thresholds.LINE_CYCLES / 4 / count)
        sidebands = find_sidebands(spectrum, carrier, least, room)
        if sidebands and sidebands.width > thresholds.BOX_MARGIN * band.width:
            band, is_line = Band.around(carrier, sidebands.width), False
            has_amplitude_sidebands = sidebands.vary_amplitude

    least_cycles = thresholds.LINE_CYCLES if is_line else thresholds.MIN_BURST_CYCLES
    width = max(band.width, min(least_cycles / count, max(room.width / 2, band.width)))
    tuned, bursts = _tuned(spectrum, band.centre, width, room, occupancy, measure.noise_density)
    is_keyed = len(bursts) > 1
    bursts = as_trains(bursts, np.inf)
    longest = max(end - start for start, end in bursts) * occupancy
    if longest < 0.8 * thresholds.MIN_BURST_CYCLES and width < room.width / 2:
        stretch = min(thresholds.MIN_BURST_CYCLES / max(longest, 1), room.width / 2 / width)
        before = len(tuned)
        tuned, _ = _tuned(spectrum, band.centre, stretch * width, room, occupancy, 0)
        bursts = [(a * len(tuned) // before, b * len(tuned) // before) for a, b in bursts]
    snr = measure.power / (measure.noise_density * max(band.width, width / 4) + 1e-300)
    snr_db = float(10 * np.log10(snr)) if snr > 0 else np.inf
    return Look(
        Band(*(channel.centre + edge * channel.rate for edge in band)),
        snr_db if snr_db < thresholds.MAX_SNR_DB else None,
        _windows(tuned, bursts, window),
        tuned,
        occupancy,
        is_keyed,
        has_amplitude_sidebands,
        sum(end - start for start, end in bursts) / len(tuned) * count * band.width,
    )


def _without_dc(samples: np.ndarray, frequency: float, box: Band) -> np.ndarray:
    """The stream's mean is a DC offset, unless a signal there has it as its carrier."""
    if abs(frequency) >= 0.5:
        return samples
    turn = np.exp(2j * np.pi * frequency * np.arange(len(samples))).astype(np.complex64)
    mean = np.complex64(np.vdot(turn, samples) / len(samples))
    rest = samples - mean * turn
    if box.low < frequency < box.high and mean:
        reach = min(0.5, abs(box.centre - frequency) + box.width)
        near = Spectrum(rest * turn.conj(), 1).view(Band(-reach, reach)).samples
        is_strong = abs(mean) ** 2 > thresholds.DC_CARRIER_SHARE * power_of(near).mean()
        if is_strong and statistics.is_in_step_with(near, complex(mean)):
            return samples
    return rest


def _measured(spectrum: Spectrum, box: Band, room: Band, flat: Band) -> _Measure:
    """Closer and closer, for as long as the signal is much narrower than the view."""

    def is_steady(band: Band) -> bool:
        span = Band.around(band.centre, max(2 * band.width, 64 / len(spectrum)))
        samples = spectrum.view(span).samples
        start, end = (int(share * len(samples)) for share in powers.loud_span)
        return statistics.kurtosis(samples[start:end] if end - start >= 8 else samples) < 1.25

    measure, last_view = _Measure(box.within(room)), np.inf
    allowed = Band.around(box.centre, thresholds.BOX_MARGIN * box.width).within(room)
    while True:
        width = max(
            thresholds.VIEW_WIDTHS * measure.band.width, thresholds.MIN_VIEW_SAMPLES / len(spectrum)
        )
        view = Band.around(measure.band.centre, width).within(flat)
        if view.width > 0.4 * last_view or len(spectrum) * view.width < 32:
            return measure
        powers, last_view = PowerSpectrum(spectrum.view(view), allowed), view.width
        first, end = powers.bins_of(allowed)
        floor = max(powers.floor, _floor_beside(powers, measure.band))
        if not (humps := powers.humps(floor, first, end)):
            return measure
        humps = _without_outliers(humps, powers, box)
        band, is_line, carrier = powers.occupied(humps, floor, is_steady)
        power, density = sum(hump.power for hump in humps), floor / powers.bin_width
        measure = _Measure(band, power, density, is_line and is_steady(band), carrier)


def _floor_beside(powers: PowerSpectrum, band: Band) -> float:
    """Inside a receiver's filter the floor is higher than the view's lowest bins say."""
    sides = [
        powers.smooth[
            slice(*powers.bins_of(Band.around(band.centre + side * band.width, band.width / 2)))
        ]
        for side in (-1, 1)
    ]
    return min(float(np.median(side)) if len(side) else 0.0 for side in sides)


def _without_outliers(humps: list[Hump], powers: PowerSpectrum, box: Band) -> list[Hump]:
    """A hump that lies wholly in the margin round the box is a neighbour's."""
    return [hump for hump in humps if powers.band(hump.first, hump.end).overlaps(box)] or humps


def _tuned(
    spectrum: Spectrum, centre: float, width: float, room: Band, occupancy: float, density: float
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """The samples, and their bursts."""
    passband = Band.around(centre, 2 * width if width < 0.4 else 1).within(room)
    taper = 0.15 * max(0.0, passband.width - width) if passband.width < 0.8 else 0.0
    samples = spectrum.cut(centre, width / occupancy, [passband], taper).samples
    # Where the signal fills the view, the spectrum's floor is the signal's own skirt.
    noise_power = density * min(passband.width, 1.5 * width) / 2
    return samples, find_bursts(samples, 1 / occupancy, noise_power) or [(0, len(samples))]


def _windows(tuned: np.ndarray, bursts: list[tuple[int, int]], window: int) -> np.ndarray:
    """Evenly over the bursts. A short one is padded with zeros, and a mere scrap is left out."""
    least = min(window / 3, max(end - start for start, end in bursts) / 2)
    spans = []
    for start, end in bursts:
        count = max(1, int((end - start) / window + 0.85)) * (end - start >= least)
        firsts = np.linspace(start, max(start, end - window), count).astype(int).tolist()
        spans += [(first, min(first + window, end)) for first in firsts]
    chosen = np.linspace(0, len(spans) - 1, min(len(spans), thresholds.WINDOWS_PER_LOOK))
    windows = np.zeros((len(chosen), window), np.complex64)
    for row, number in zip(windows, chosen.round().astype(int), strict=True):
        start, end = spans[number]
        row[: end - start] = tuned[start:end]
    return windows
