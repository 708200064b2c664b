"""Fine tuning: from a track's channel to the windows that models expect.

The detector's box is only a guide. The signal is centred and resampled by its measured band.
Frequencies are the channel's own.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.detection.extraction import Channel
from paralimr.detection.track import Track
from paralimr.dsp import statistics
from paralimr.dsp.band import Band
from paralimr.dsp.bursts import as_trains, find_bursts, trimmed
from paralimr.dsp.drift import steadied
from paralimr.dsp.slow_tones import speed_up_for
from paralimr.dsp.spectrum import Spectrum, power_of
from paralimr.measurement.bandwidth import Surroundings
from paralimr.model_card import ModelCard
from paralimr.recognition.band_measure import BandMeasure, measure_band
from paralimr.recognition.windowing import windows_of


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

    @property
    def is_flat(self) -> bool:
        """Whether nothing stood out of its spectrum, in a look long enough for that to tell."""
        return not self.noise_density and self.cycles > thresholds.MIN_BURST_CYCLES

    @cached_property
    def has_cyclic_prefix(self) -> bool:
        return statistics.has_cyclic_prefix(self.tuned, 1 / self.occupancy)

    @cached_property
    def is_noise_like(self) -> bool:
        return statistics.is_gaussian(self.tuned, len(self.tuned) * self.occupancy)


def is_weak(snr_db: float | None) -> bool:
    return snr_db is not None and snr_db < thresholds.WEAK_SNR_DB


def look_at_track(
    track: Track,
    channel: Channel,
    room: Band,
    window: int,
    occupancy: float,
    like: Look | None = None,
) -> Look | None:
    box = _across_the_edge(channel, track.band, room)
    if track.was_clipped:
        room = _short_of_harmonics(channel, box, room)
    look = look_at(channel, box, room, window, occupancy, like, bool(track.dc_carrier))
    if look and look.dc_power and not track.dc_carrier:
        track.dc_carrier = (look.dc_power, max(look.power, look.dc_power))
    return look


def _across_the_edge(channel: Channel, box: Band, room: Band) -> Band:
    """What crosses the edge of the band comes back in at the other edge."""
    edge = math.copysign(0.5, box.centre)
    is_near = abs(edge - box.centre) < (0.5 + thresholds.BAND_EDGE_SHARE) * box.width
    if not (is_near and box.width < 0.5 and room.holds(edge) and len(channel.samples)):
        return box
    spectrum = Spectrum(channel.samples / (np.abs(channel.samples).max() + 1e-30))
    outside, inside = edge + edge * box.width / 2, box.centre - 3 * edge * box.width / 2
    own, beyond, noise = (
        power_of(spectrum.view(channel.inside(band)).samples).mean()
        for band in (box, *(Band.around(centre, box.width / 2) for centre in (outside, inside)))
    )
    is_across = beyond - noise > thresholds.WRAPPED_POWER_SHARE * own
    return Band.around(edge, 2 * abs(edge - box.centre) + box.width) if is_across else box


def _short_of_harmonics(channel: Channel, box: Band, room: Band) -> Band:
    """Clipping gives a carrier at f harmonics at -3f and 5f, which its box may take in."""
    if not (box.holds(0) and len(channel.samples)):
        return room
    powers = power_of(fft.fft(channel.samples / (np.abs(channel.samples).max() + 1e-30)))
    frequencies = channel.centre + channel.rate * fft.fftfreq(len(powers))
    carrier = float(frequencies[powers.argmax()])
    near = powers[np.abs(frequencies - carrier) < abs(carrier) / 2].sum()
    is_carrier = near > thresholds.CLIPPED_CARRIER_SHARE * powers.sum()
    nearest = min(abs((order - 1) * carrier) for order in thresholds.CLIPPING_HARMONICS)
    return Band.around(carrier, min(nearest, 0.999)).within(room) if is_carrier else room


def occupancy_for(card: ModelCard) -> float:
    return thresholds.OCCUPANCY if card.tuning else thresholds.RAW_MODEL_OCCUPANCY


def _in_stream(spans: list[tuple[int, int]], start: int, rate: float) -> list[tuple[int, int]]:
    return [(start + round(first / rate), start + round(end / rate)) for first, end in spans]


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
        measure = BandMeasure(
            channel.inside(like.band), like.power / peak**2, density, is_tones=like.is_tones
        )
    else:
        measure = measure_band(spectrum, inside, room, flat)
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
    if len(bursts) == 1 and not (is_line or measure.is_tones):
        tuned[first:end] = steadied(tuned[first:end], occupancy)
    speed_up = speed_up_for(tuned[first:end], 1 / occupancy) if measure.is_tones else 1
    windows, spans = windows_of(tuned, bursts, window, speed_up)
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
    if box.holds(frequency) and not (is_faint or is_carrier):
        reach = min(0.5, abs(box.centre - frequency) + box.width)
        near = Spectrum(rest * turn.conj()).view(Band(-reach, reach)).samples
        is_strong = abs(mean) ** 2 > thresholds.DC_CARRIER_SHARE * power_of(near).mean()
        is_carrier = is_strong and statistics.is_in_step_with(near, complex(mean))
    return (samples, abs(complex(mean)) ** 2) if is_carrier else (rest, 0)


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
