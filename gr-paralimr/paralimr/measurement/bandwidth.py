"""The width to set a filter by: that of 99% of the power above the noise, without a carrier."""

from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.dsp.band import Band
from paralimr.dsp.humps import LINE_BINS, MIN_BINS, PowerSpectrum
from paralimr.dsp.spectrum import Spectrum, without_tails


class Surroundings(NamedTuple):
    """A signal in its channel, in the channel's own frequencies."""

    spectrum: Spectrum
    band: Band
    room: Band
    """How far a filter can open before it lets a neighbour in."""
    noise_density: float
    carrier: Band | None
    rate: float
    """Samples of the channel for each of the stream's."""


def bandwidth(signal: Surroundings, most: float) -> tuple[float, float]:
    """No more than `most` times the tuned band. With the density of the noise beyond it."""
    band = signal.band
    view = Band.around(band.centre, most * band.width).within(signal.room)
    if len(signal.spectrum) * view.width < 2 * MIN_BINS:
        return band.width, signal.noise_density
    powers = PowerSpectrum(signal.spectrum.view(view), band)
    floor = min(signal.noise_density * powers.bin_width, float(powers.smooth.max()) / 2)
    width = _width_over(floor, powers, signal)
    # The floor was found beside the tuned band, where a signal with long skirts still is.
    if width > thresholds.SKIRT_RATIO * band.width:
        floor = min(floor, powers.floor_beside(Band.around(band.centre, width)) or powers.floor)
        width = _width_over(floor, powers, signal)
    return width, floor / powers.bin_width


def _width_over(floor: float, powers: PowerSpectrum, signal: Surroundings) -> float:
    band = signal.band
    excess, is_visible = powers.powers - floor, powers.smooth > powers.edge_level(floor)
    if signal.carrier:
        peak = powers.bins_of(Band.around(signal.carrier.centre, 0))[0]
        excess[max(0, peak - LINE_BINS) : peak + LINE_BINS + 1] = 0
    else:
        _level_centre_line(excess, *powers.bins_of(Band.around(band.centre, band.width / 4)))
    # Beyond a gap lies a neighbour, or noise that happens to be high.
    first, end = powers.bins_of(band)
    is_visible[first:end] = True
    (visible,) = is_visible.nonzero()
    gap = max(2, thresholds.SKIRT_GAP_SHARE * (end - first))
    runs = np.split(visible, (np.diff(visible) > gap).nonzero()[0] + 1)
    own = next(run for run in runs if run[-1] >= first)
    low, high = without_tails(excess[own[0] : own[-1] + 1].clip(0), thresholds.BANDWIDTH_TAIL_SHARE)
    return max(band.width, (high - low) * powers.bin_width)


def _level_centre_line(excess: np.ndarray, first: int, end: int) -> None:
    """Narrow FM keeps a carrier, though its sidebands hold most of the power."""
    peak = first + int(excess[first:end].argmax())
    beside = excess.take(peak + np.array([-3, -2, 2, 3]), mode="clip").mean()
    if excess[peak] > thresholds.CENTRE_LINE_CONTRAST * beside:
        excess[max(0, peak - 1) : peak + 2] = beside
