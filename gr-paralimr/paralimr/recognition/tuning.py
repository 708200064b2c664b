"""Fine tuning: from a track's channel to the windows that models expect.

The detector's box is only a guide. The band is measured here, as it was for the model's training
windows, and the signal is centred and resampled by that. Frequencies are the channel's own.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.details import Details
from paralimr.detection.extraction import Channel
from paralimr.detection.tracks import Track
from paralimr.dsp import statistics
from paralimr.dsp.band import Band
from paralimr.dsp.bursts import as_trains, find_bursts, trimmed
from paralimr.dsp.humps import LINE_BINS, MIN_BINS, Hump, PowerSpectrum
from paralimr.dsp.sidebands import find_sidebands
from paralimr.dsp.slow_tones import sped_up, speed_up_for
from paralimr.dsp.spectrum import Spectrum, power_of
from paralimr.measurement.bandwidth import Surroundings
from paralimr.model_card import ModelCard


@dataclass(frozen=True, eq=False, kw_only=True)
class Look:
    """What a stretch of one track shows. Frequencies and sample numbers are the stream's."""

    box: Band
    band: Band
    """As measured."""
    power: float
    noise_density: float
    dc_power: float
    """Of the stream's mean where that is the signal's own carrier, else 0."""
    snr_db: float | None
    is_line: bool
    is_keyed: bool
    is_tones: bool
    has_amplitude_sidebands: bool
    tuned: np.ndarray
    """Centred and resampled, gaps and all."""
    rate: float
    """Tuned samples for each of the stream's."""
    occupancy: float
    start: int
    tuned_bursts: list[tuple[int, int]]
    windows: np.ndarray
    window_spans: list[tuple[int, int]]
    """The samples that each holds, less any padding."""
    surroundings: Surroundings

    @cached_property
    def bursts(self) -> list[tuple[int, int]]:
        return _in_stream(self.tuned_bursts, self.start, self.rate)

    @property
    def cycles(self) -> float:
        """How long it was on."""
        return sum(stop - start for start, stop in self.bursts) * self.band.width

    @cached_property
    def has_cyclic_prefix(self) -> bool:
        return statistics.has_cyclic_prefix(self.tuned, 1 / self.occupancy)

    def details(self, classes: tuple[str, ...], belief: np.ndarray) -> Details:
        signal = self.surroundings
        width = max(
            thresholds.CHANNEL_WIDTHS * signal.band.width,
            thresholds.MIN_VIEW_SAMPLES / len(signal.spectrum),
        )
        view = Band.around(signal.band.centre, min(width, 1))
        powers = PowerSpectrum(signal.spectrum.view(view), signal.band)
        low, high = powers.band(0.5, len(powers.powers) - 0.5)
        frequencies = (
            np.linspace(low, high, len(powers.powers)) - signal.band.centre
        ) * signal.rate
        probabilities = dict(zip(classes, belief.tolist(), strict=True))
        spectrum = frequencies, powers.powers / powers.powers.max()
        return Details(
            probabilities, self.tuned, self.start, self.rate, self.tuned_bursts, spectrum
        )

    @cached_property
    def is_noise_like(self) -> bool:
        return statistics.is_gaussian(self.tuned, len(self.tuned) * self.occupancy)


def look_at_track(
    track: Track,
    channel: Channel,
    room: Band,
    window: int,
    occupancy: float,
    like: Look | None = None,
) -> Look | None:
    box, edge = track.band, 0.5 - thresholds.BAND_EDGE_SHARE * track.band.width
    may_wrap = (box.low < -edge and room.low < -0.5) or (box.high > edge and room.high > 0.5)
    if may_wrap and box.width < 0.5:
        # What crosses the edge of the band comes back in at the other edge.
        box = Band(box.low, 1 - box.low) if box.high > edge else Band(-1 - box.high, box.high)
    if track.was_clipped:
        room = _short_of_harmonics(channel, box, room)
    look = look_at(channel, box, room, window, occupancy, like, bool(track.dc_carrier))
    if look and look.dc_power and not track.dc_carrier:
        track.dc_carrier = (look.dc_power, max(look.power, look.dc_power))
    return look


def _short_of_harmonics(channel: Channel, box: Band, room: Band) -> Band:
    """Clipping gives a carrier at f harmonics at -3f and 5f, which its box may take in."""
    if not (box.low < 0 < box.high and len(channel.samples)):
        return room
    powers = power_of(fft.fft(channel.samples / (np.abs(channel.samples).max() + 1e-30)))
    frequencies = channel.centre + channel.rate * fft.fftfreq(len(powers))
    carrier = float(frequencies[powers.argmax()])
    near = powers[np.abs(frequencies - carrier) < abs(carrier) / 2].sum()
    is_carrier = near > thresholds.CLIPPED_CARRIER_SHARE * powers.sum()
    return Band.around(carrier, min(4 * abs(carrier), 0.999)).within(room) if is_carrier else room


def occupancy_for(card: ModelCard) -> float:
    return thresholds.OCCUPANCY if card.tuning else thresholds.RAW_MODEL_OCCUPANCY


def _in_stream(spans: list[tuple[int, int]], start: int, rate: float) -> list[tuple[int, int]]:
    return [(start + round(first / rate), start + round(end / rate)) for first, end in spans]


class _Measure(NamedTuple):
    band: Band
    power: float = 0
    noise_density: float = 0
    is_line: bool = False
    carrier: Band | None = None
    has_amplitude_sidebands: bool = False
    loud_span: tuple[float, float] = (0, 1)
    is_tones: bool = False


def look_at(
    channel: Channel,
    box: Band,
    room: Band,
    window: int,
    occupancy: float,
    like: Look | None = None,
    keeps_dc: bool = False,
) -> Look | None:
    """`room` is how far a filter can open before it lets a neighbour in. None if it is silent.

    With `like`, the signal is taken to lie as it did in that look, and is not measured again.
    `keeps_dc` is for one that is known to have its carrier at the stream's zero frequency.
    """
    count = len(channel.samples)
    peak = float(np.abs(channel.samples.view(np.float32)).max(initial=0))
    if count < thresholds.IMPULSE_SAMPLES or not np.finfo(np.float32).tiny < peak < np.inf:
        return None
    flat, inside = Band.around(0, channel.flat), channel.inside(box)
    room, scaled = channel.inside(room).within(flat), channel.samples * np.float32(1 / peak)
    samples, dc_power = _without_dc(channel._replace(samples=scaled), inside, keeps_dc)
    spectrum = Spectrum(samples)
    if like:
        density = like.noise_density * channel.rate / peak**2
        measure = _Measure(
            channel.inside(like.band), like.power / peak**2, density, is_tones=like.is_tones
        )
    else:
        measure = _with_faint_sidebands(spectrum, _measured(spectrum, inside, room, flat), room)
    band, is_line = measure.band, measure.is_line

    least_cycles = thresholds.LINE_CYCLES if is_line else thresholds.MIN_BURST_CYCLES
    width = max(band.width, min(least_cycles / count, max(room.width / 2, band.width)))
    tuned, bursts = _tuned(spectrum, band.centre, width, room, occupancy, measure.noise_density)
    is_keyed, bursts = len(bursts) > 1, as_trains(bursts, 1 / occupancy)
    longest = max(end - start for start, end in bursts) * occupancy
    if longest < thresholds.MIN_BURST_CYCLES and width < room.width / 2:
        stretch = min(thresholds.MIN_BURST_CYCLES / max(longest, 1), room.width / 2 / width)
        before = len(tuned)
        tuned, _ = _tuned(spectrum, band.centre, stretch * width, room, occupancy, 0)
        bursts = [(a * len(tuned) // before, b * len(tuned) // before) for a, b in bursts]
    snr = measure.power / (measure.noise_density * max(band.width, width * is_line) + 1e-300)
    snr_db = float(10 * np.log10(snr)) if snr > 0 else np.inf
    rate = channel.rate * len(tuned) / count
    first, end = max(bursts, key=lambda burst: burst[1] - burst[0])
    speed_up = speed_up_for(tuned[first:end], 1 / occupancy) if measure.is_tones else 1
    windows, spans = _windows(tuned, bursts, window, speed_up)
    return Look(
        box=box,
        band=Band(*(channel.centre + edge * channel.rate for edge in band)),
        power=(measure.power or float(power_of(tuned).mean())) * peak**2,
        noise_density=measure.noise_density * peak**2 / channel.rate,
        dc_power=dc_power * peak**2,
        snr_db=snr_db if snr_db < thresholds.MAX_SNR_DB else None,
        is_line=is_line,
        is_keyed=is_keyed,
        is_tones=measure.is_tones,
        has_amplitude_sidebands=measure.has_amplitude_sidebands,
        tuned=tuned,
        rate=rate,
        occupancy=occupancy,
        start=channel.start,
        tuned_bursts=bursts,
        windows=windows,
        window_spans=_in_stream(spans, channel.start, rate),
        surroundings=Surroundings(
            spectrum, band, room, measure.noise_density, measure.carrier, channel.rate
        ),
    )


def _without_dc(channel: Channel, box: Band, is_carrier: bool) -> tuple[np.ndarray, float]:
    """The stream's mean is a DC offset, unless a signal there has it as its carrier.

    Return the samples, and the power of such a carrier.
    """
    samples, frequency, (mean, turn) = channel.samples, -channel.centre / channel.rate, channel.dc()
    if not mean:
        return samples, 0
    rest = samples - mean * turn
    # The test is slow, and the mean of most signals is next to nothing.
    is_faint = (
        abs(mean) ** 2 < thresholds.DC_CARRIER_SHARE * box.width * power_of(rest[::16]).mean()
    )
    if box.low < frequency < box.high and not (is_faint or is_carrier):
        reach = min(0.5, abs(box.centre - frequency) + box.width)
        near = Spectrum(rest * turn.conj()).view(Band(-reach, reach)).samples
        is_strong = abs(mean) ** 2 > thresholds.DC_CARRIER_SHARE * power_of(near).mean()
        is_carrier = is_strong and statistics.is_in_step_with(near, complex(mean))
    return (samples, abs(complex(mean)) ** 2) if is_carrier else (rest, 0)


def _measured(spectrum: Spectrum, box: Band, room: Band, flat: Band) -> _Measure:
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

    measure, last_view = _Measure(box.within(room)), np.inf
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
        floor = max(powers.floor, _floor_beside(powers, measure.band))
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
        measure = _Measure(
            band, power, density, is_line, carrier, loud_span=powers.loud_span, is_tones=is_tones
        )


def _with_faint_sidebands(spectrum: Spectrum, measure: _Measure, room: Band) -> _Measure:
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


def _floor_beside(powers: PowerSpectrum, band: Band) -> float:
    """Inside a receiver's filter the floor is higher than the view's lowest bins say."""
    width = max(band.width, LINE_BINS * powers.bin_width)  # clear of a carrier's own bins
    sides = [
        powers.smooth[slice(*powers.bins_of(Band.around(band.centre + side * width, width / 2)))]
        for side in (-1, 1)
    ]
    return min(median(side.tolist()) if len(side) else 0.0 for side in sides)


def _without_outliers(humps: list[Hump], powers: PowerSpectrum, box: Band) -> list[Hump]:
    """A hump that lies wholly in the margin round the box is a neighbour's."""
    return [hump for hump in humps if powers.band(hump.first, hump.end).overlaps(box)] or humps


def _tuned(
    spectrum: Spectrum, centre: float, width: float, room: Band, occupancy: float, density: float
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """The samples, and their bursts."""
    passband = Band.around(centre, min(1, thresholds.PASSBAND_WIDTHS * width)).within(room)
    taper = thresholds.PASSBAND_TAPER * max(0.0, passband.width - width) * (passband.width < 1)
    samples = spectrum.cut(centre, width / occupancy, [passband], taper).samples
    # Where the signal fills the view, the spectrum's floor is the signal's own skirt.
    noise_power = density * min(passband.width, thresholds.BOX_MARGIN * width) / 2
    return samples, trimmed(
        find_bursts(samples, 1 / occupancy, noise_power), samples, 1 / occupancy
    )


def _windows(
    tuned: np.ndarray, bursts: list[tuple[int, int]], window: int, speed_up: int
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """With the span of tuned samples that each was made from."""
    spans = _window_spans(bursts, speed_up * window)
    windows = np.zeros((len(spans), window), np.complex64)
    for row, (start, end) in zip(windows, spans, strict=True):
        own = sped_up(tuned[start:end], speed_up) if speed_up > 1 else tuned[start:end]
        row[: len(own)] = own
    return windows, spans


def _window_spans(bursts: list[tuple[int, int]], window: int) -> list[tuple[int, int]]:
    """Evenly over the bursts. A short one is padded with zeros, and a mere scrap is left out."""
    least = min(thresholds.MIN_WINDOW_SHARE * window, max(end - start for start, end in bursts) / 2)
    spans = []
    for start, end in bursts:
        count = max(1, math.ceil((end - start) / window - thresholds.WINDOW_REST)) * (
            end - start >= least
        )
        firsts = np.linspace(start, max(start, end - window), count).astype(int).tolist()
        spans += [(first, min(first + window, end)) for first in firsts]
    chosen = np.linspace(0, len(spans) - 1, min(len(spans), thresholds.WINDOWS_PER_LOOK))
    return [spans[round(number)] for number in chosen]
