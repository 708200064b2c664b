"""The figures that one look gives, by the method that suits its class."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.class_facts import ClassFacts
from paralimr.dsp import statistics
from paralimr.dsp.band import Band
from paralimr.dsp.spectrum import power_of
from paralimr.measurement import symbol_rate
from paralimr.measurement.bandwidth import bandwidth
from paralimr.measurement.frequency import chirp_rate, frequency_of, peak_deviation, tone_deviation
from paralimr.measurement.subcarriers import spacing_and_rate
from paralimr.measurement.units import Figures, at_rate
from paralimr.recognition.tuning import Look


class _Tuned(NamedTuple):
    """Widths are in cycles a tuned sample, and so are the figures that methods return."""

    look: Look
    bursts: list[np.ndarray]
    """The longest first."""
    width: float
    bandwidth: float
    noise_density: float
    """In the channel."""
    tones: int | None


def figures_of(look: Look, facts: ClassFacts, is_clipped: bool) -> Figures:
    """In cycles a sample of the stream."""
    signal = look.surroundings
    is_faint = look.snr_db is not None and look.snr_db < thresholds.SKIRT_SNR_DB
    most = thresholds.MAX_BANDWIDTH_RATIOS[is_clipped or (is_faint and not signal.carrier)]
    width, density = (signal.band.width, 0.0) if look.is_line else bandwidth(signal, most)
    width *= signal.rate
    figures = {"bandwidth": width / look.rate}
    if look.cycles >= thresholds.MIN_SIGNAL_CYCLES:
        tuned = _Tuned(
            look,
            longest_bursts(look.tuned, look.tuned_bursts),
            look.band.width / look.rate,
            width / look.rate,
            density,
            facts.tones,
        )
        figures |= _METHODS[facts.modulates](tuned)
    return {k: v for k, v in (figures | at_rate(figures, look.rate)).items() if v is not None}


def longest_bursts(samples: np.ndarray, spans: list[tuple[int, int]]) -> list[np.ndarray]:
    spans = sorted(spans, key=lambda span: span[0] - span[1])
    bursts = [samples[a:b][: thresholds.MEASURED_SAMPLES] for a, b in spans]
    count = max(1, thresholds.MEASURED_SAMPLES // len(bursts[0]))
    return [each for each in bursts[:count] if 2 * len(each) > len(bursts[0])]


def _pulses(tuned: _Tuned) -> Figures:
    return {"symbol_rate": symbol_rate.of_pulses(tuned.bursts, tuned.width)}


def _offset_pulses(tuned: _Tuned) -> Figures:
    bit_rate = symbol_rate.of_offset_pulses(tuned.bursts, tuned.width)
    return {"symbol_rate": bit_rate and bit_rate / 2}


def _amplitude(tuned: _Tuned) -> Figures:
    steps = symbol_rate.of_steps([np.abs(burst) for burst in tuned.bursts])
    return {"symbol_rate": steps and steps.rate / steps.to_a_symbol}


def _tones(tuned: _Tuned) -> Figures:
    """With a low index, the clock is too fast for the tuned samples, and aliases in them."""
    figures = _steps_of_tones(tuned)
    if figures.get("symbol_rate", math.inf) < thresholds.KEPT_CLOCK_WIDTHS * tuned.width:
        return figures
    samples, spans, _ = _cut_again(tuned.look, thresholds.CLOCK_PASSBAND_WIDTHS * tuned.width)
    wider = _steps_of_tones(tuned._replace(bursts=longest_bursts(samples, spans)))
    return wider | at_rate(wider, len(samples) / len(tuned.look.tuned)) or figures


def _cut_again(look: Look, width: float) -> tuple[np.ndarray, list[tuple[int, int]], float]:
    """With a passband of `width` cycles a tuned sample, at about twice that rate. Also return where
    its bursts are, and its rate in the channel."""
    signal = look.surroundings
    passband = Band.around(signal.band.centre, width * look.rate / signal.rate)
    samples, _, rate = signal.spectrum.cut(
        passband.centre, 2 * passband.width, [passband.within(signal.room)]
    )
    scale = len(samples) / len(look.tuned)
    return samples, [(int(a * scale), int(b * scale)) for a, b in look.tuned_bursts], rate


def _steps_of_tones(tuned: _Tuned) -> Figures:
    frequencies = list(map(frequency_of, tuned.bursts))
    if not (steps := symbol_rate.of_steps(frequencies)):
        return {}
    deviation = tuned.tones and tone_deviation(frequencies[0], steps.rate, tuned.tones)
    return {"symbol_rate": steps.rate / steps.to_a_symbol, "deviation": deviation}


def _minimum_shift(tuned: _Tuned) -> Figures:
    """Its square's lines outlast noise and interference, but only its steps are exact."""
    figures = _steps_of_tones(tuned)
    rate = symbol_rate.of_offset_pulses(tuned.bursts, tuned.width)
    if rate and abs(figures.get("symbol_rate", 0) / rate - 1) > thresholds.MINIMUM_SHIFT_TOLERANCE:
        return {"symbol_rate": rate, "deviation": rate / 4}
    return figures


def _subcarriers(tuned: _Tuned) -> Figures:
    look = tuned.look
    for count in sorted({min(each, len(look.tuned)) for each in thresholds.MEASURED_OFDM_SAMPLES}):
        if found := spacing_and_rate(look.tuned[:count], 1 / look.occupancy):
            return {"subcarrier_spacing": found[0], "symbol_rate": found[1]}
    return {}


def _audio_frequency(tuned: _Tuned) -> Figures:
    """Peaks reach far past the band that the tuned samples keep."""
    width = thresholds.PASSBAND_WIDTHS * tuned.bandwidth
    samples, spans, rate = _cut_again(tuned.look, width)
    start, stop = max(spans, key=lambda span: span[1] - span[0])
    peak = peak_deviation(samples[start:stop], tuned.noise_density * rate)
    return {"deviation": peak and peak * len(samples) / len(tuned.look.tuned)}


def _sideband(tuned: _Tuned) -> Figures:
    """Speech is loudest at its low tones, which lie nearest the missing carrier."""
    powers = power_of(fft.fft(tuned.look.tuned))
    frequencies = fft.fftfreq(len(powers))
    weights = powers * (np.abs(frequencies) < tuned.width / 2)
    lean = float(weights @ frequencies / (weights.sum() + 1e-30)) / tuned.width
    is_plain = abs(lean) > thresholds.SIDEBAND_LEAN
    return {"sideband": ("upper" if lean < 0 else "lower") if is_plain else None}


def _sweep(tuned: _Tuned) -> Figures:
    return {"chirp_rate": chirp_rate(tuned.bursts[0])}


def _whatever_shows(tuned: _Tuned) -> Figures:
    if rate := chirp_rate(tuned.bursts[0]):
        return {"chirp_rate": rate}
    if statistics.is_periodic(tuned.bursts[0]):
        return {}
    if statistics.kurtosis(tuned.bursts[0]) < thresholds.STEADY_ENVELOPE_KURTOSIS:
        return _tones(tuned)
    if tuned.look.is_noise_like:
        return _subcarriers(tuned)
    rate = symbol_rate.of_pulses(tuned.bursts, tuned.width)
    return {} if rate and symbol_rate.is_overtone(tuned.bursts, rate) else {"symbol_rate": rate}


_METHODS: dict[str | None, Callable[[_Tuned], Figures]] = {
    "nothing": lambda _: {},
    "amplitude": _amplitude,
    "pulses": _pulses,
    "offset pulses": _offset_pulses,
    "tones": _tones,
    "minimum shift": _minimum_shift,
    "subcarriers": _subcarriers,
    "audio amplitude": lambda _: {},
    "audio frequency": _audio_frequency,
    "sideband": _sideband,
    "sweep": _sweep,
    None: _whatever_shows,
}
