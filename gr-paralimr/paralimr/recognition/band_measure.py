"""Measuring a signal's band inside its box, as it was measured for the models' training windows."""

from typing import NamedTuple

import numpy as np

from paralimr import thresholds
from paralimr.dsp import statistics
from paralimr.dsp.band import Band
from paralimr.dsp.humps import MIN_BINS, Hump, PowerSpectrum
from paralimr.dsp.sidebands import find_sidebands
from paralimr.dsp.spectrum import Spectrum


class BandMeasure(NamedTuple):
    band: Band
    power: float = 0
    noise_density: float = 0
    is_line: bool = False
    carrier: Band | None = None
    has_amplitude_sidebands: bool = False
    loud_span: tuple[float, float] = (0, 1)
    is_tones: bool = False


def measure_band(spectrum: Spectrum, box: Band, room: Band, flat: Band) -> BandMeasure:
    """`flat` is what the channel's own filter leaves untouched."""
    return _with_faint_sidebands(spectrum, _measured(spectrum, box, room, flat), room)


def _measured(spectrum: Spectrum, box: Band, room: Band, flat: Band) -> BandMeasure:
    """Closer and closer, for as long as the signal is much narrower than the view."""

    def is_steady(band: Band) -> bool:
        span = Band.around(
            band.centre, max(2 * band.width, thresholds.MIN_STEADY_SAMPLES / len(spectrum))
        )
        samples = spectrum.view(span).samples
        start, end = (int(share * len(samples)) for share in powers.loud_span)
        return (
            statistics.kurtosis(samples[start : max(end, start + 8)]) < thresholds.STEADY_KURTOSIS
        )

    measure, last_view = BandMeasure(box.within(room)), np.inf
    allowed = Band.around(box.centre, thresholds.BOX_MARGIN * box.width).within(room)
    while True:
        width = max(
            thresholds.VIEW_WIDTHS * measure.band.width, thresholds.MIN_VIEW_SAMPLES / len(spectrum)
        )
        view = Band.around(measure.band.centre, width).within(flat)
        if (
            view.width > thresholds.CLOSER_VIEW * last_view
            or len(spectrum) * view.width < 2 * MIN_BINS
        ):
            return measure
        powers, last_view = PowerSpectrum(spectrum.view(view), allowed), view.width
        first, end = powers.bins_of(allowed)
        floor = max(powers.floor, powers.floor_beside(measure.band))
        if not (humps := powers.humps(floor, first, end)):
            return measure
        humps = _without_outliers(humps, powers, box)
        band, is_line, carrier = powers.occupied(humps, floor, is_steady)
        # Close in, the floor is the signal's own skirt.
        power, density = (
            sum(h.power for h in humps),
            measure.noise_density or floor / powers.bin_width,
        )
        is_line = is_line and is_steady(band)
        is_tones = powers.filled_share(band) < thresholds.TONE_SHARE
        measure = BandMeasure(
            band, power, density, is_line, carrier, loud_span=powers.loud_span, is_tones=is_tones
        )


def _with_faint_sidebands(spectrum: Spectrum, measure: BandMeasure, room: Band) -> BandMeasure:
    start, end = (int(share * len(spectrum)) for share in measure.loud_span)
    if measure.carrier is None or end - start < thresholds.IMPULSE_SAMPLES:
        return measure
    if end - start < len(spectrum):  # its own start and end would pass for sidebands
        spectrum = Spectrum(spectrum.samples[start:end])
    carrier = spectrum.peak_within(measure.carrier)
    least = max(measure.band.width, thresholds.MIN_BURST_CYCLES / len(spectrum))
    least = max(least, measure.is_line * room.width / thresholds.SIDEBAND_REACH)
    sidebands = find_sidebands(spectrum, carrier, least, room)
    if sidebands is None or sidebands.width <= thresholds.BOX_MARGIN * measure.band.width:
        return measure
    # The floor so far was found close to the carrier, and is the sidebands themselves.
    whole = PowerSpectrum(spectrum.view(room), room)
    return measure._replace(
        band=Band.around(carrier, sidebands.width),
        noise_density=min(measure.noise_density, whole.floor / whole.bin_width),
        is_line=False,
        has_amplitude_sidebands=sidebands.vary_amplitude,
    )


def _without_outliers(humps: list[Hump], powers: PowerSpectrum, box: Band) -> list[Hump]:
    """A hump that lies wholly in the margin round the box is a neighbour's."""
    return [hump for hump in humps if powers.band(hump.first, hump.end).overlaps(box)] or humps
