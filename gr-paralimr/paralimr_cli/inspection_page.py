"""One transmission on one page."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from paralimr import Details, Transmission
from paralimr.atomic import replacing
from paralimr.class_facts import ClassFacts
from paralimr.measurement.frequency import frequency_of
from paralimr.measurement.looks import longest_bursts
from paralimr.measurement.symbols import symbols_of
from paralimr_cli.explanation import figure_rows, likeliest

MAX_TRACES, MAX_ENVELOPE_POINTS = 300, 4000
EYE_SMOOTHING = 0.5
"""Of a symbol, as a receiver's own filter would."""


def draw(found: Transmission, sample_rate: float, facts: ClassFacts, path: Path) -> None:
    assert found.details
    details, rate = found.details, found.details.rate * sample_rate
    figure = Figure(figsize=(13, 7), dpi=100, layout="constrained")
    axes = figure.subplot_mosaic("SPF;EPL", width_ratios=(5, 5, 3))
    _spectrum(axes["S"], details, sample_rate, found.bandwidth or 0)
    _envelope(axes["E"], details, sample_rate)
    _picture(axes["P"], found, details, facts, rate)
    _figures(axes["F"], figure_rows(found, sample_rate))
    _probabilities(axes["L"], details)
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png")


def _in_units(axis: Axis, unit: str) -> None:
    axis.set(major_formatter=EngFormatter(unit), major_locator=MaxNLocator(6))


def _spectrum(axes: Axes, details: Details, sample_rate: float, bandwidth: float) -> None:
    assert details.spectrum
    frequencies, powers = details.spectrum
    axes.axvspan(-bandwidth / 2, bandwidth / 2, color="C0", alpha=0.1)
    axes.plot(frequencies * sample_rate, 10 * np.log10(powers), lw=1)
    axes.set(title="Spectrum, with the bandwidth shaded", ylabel="dB")
    _in_units(axes.xaxis, "Hz")


def _envelope(axes: Axes, details: Details, sample_rate: float) -> None:
    step = -(-len(details.samples) // MAX_ENVELOPE_POINTS)
    levels = np.abs(details.samples[::step])
    times = (details.sample_start + np.arange(len(levels)) * step / details.rate) / sample_rate
    axes.plot(times, levels / levels.max(), lw=0.5)
    axes.set(title="Envelope", xlabel="time, s", ylim=(0, 1.05))
    axes.locator_params("x", nbins=5)


def _picture(
    axes: Axes, found: Transmission, details: Details, facts: ClassFacts, rate: float
) -> None:
    """The one that suits its family. `rate` is that of the tuned samples."""
    clock = (found.symbol_rate or 0) / rate
    bursts = longest_bursts(details.samples, details.bursts)
    burst = bursts[0]
    if clock and facts.modulates in ("pulses", "offset pulses"):
        is_offset = facts.modulates == "offset pulses"
        symbols = np.concatenate([symbols_of(each, clock, is_offset) for each in bursts])
        axes.plot(symbols.real, symbols.imag, ".", ms=3, alpha=0.5)
        axes.set(title="Recovered constellation", xlim=(-1.9, 1.9), ylim=(-1.9, 1.9), aspect=1)
    elif clock and facts.modulates in ("tones", "minimum shift"):
        _eye(axes, frequency_of(burst) * rate, clock, "frequency")
        _in_units(axes.yaxis, "Hz")
    elif clock and facts.modulates == "amplitude":
        _eye(axes, np.abs(burst) / np.abs(burst).max(), clock, "amplitude")
    elif facts.modulates in ("tones", "minimum shift", "audio frequency"):
        axes.hist(frequency_of(burst) * rate, 100)
        axes.set(title="Histogram of frequency", yticks=[])
        _in_units(axes.xaxis, "Hz")
    else:
        _spectrogram(axes, burst, rate)


def _eye(axes: Axes, level: np.ndarray, clock: float, name: str) -> None:
    span = max(1, round(EYE_SMOOTHING / clock))
    smooth = np.convolve(level, np.full(span, 1 / span), "valid")
    within = np.linspace(0, 2, 65)
    starts = 1 + np.arange(min(MAX_TRACES, int(len(smooth) * clock) - 4))
    traces = np.interp((within[:, None] + starts) / clock, np.arange(len(smooth)), smooth)
    axes.plot(within, traces, color="C0", lw=0.6, alpha=0.3)
    axes.set(title=f"Eye diagram of the {name}", xlabel="symbols", xlim=(0, 2))


def _spectrogram(axes: Axes, samples: np.ndarray, rate: float) -> None:
    size = min(128, max(2, len(samples) // 8))
    powers, _, _, image = axes.specgram(
        samples + 1e-9, NFFT=size, Fs=rate, noverlap=size * 3 // 4, pad_to=4 * size
    )
    image.set_clim(10 * np.log10(powers.max()) - np.array([40, 0]))
    axes.set(
        title="Spectrogram",
        xlabel="from the start of the envelope's longest burst",
        ylim=(-0.3 * rate, 0.3 * rate),
    )
    _in_units(axes.xaxis, "s")
    _in_units(axes.yaxis, "Hz")


def _figures(axes: Axes, rows: list[tuple[str, str]]) -> None:
    axes.set_axis_off()
    for number, (name, value) in enumerate(rows):
        height = 1 - number / max(len(rows), 12)
        axes.text(0, height, name, va="top", color="0.35")
        axes.text(1, height, value, va="top", ha="right", parse_math=False)


def _probabilities(axes: Axes, details: Details) -> None:
    labels, shares = zip(*likeliest(details), strict=True)
    axes.bar_label(axes.barh(range(len(labels)), shares), fmt="{:.1%}", padding=3)
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(
        title="Likeliest labels", xlim=(0, 1.3), xticks=[0, 0.5, 1], ylim=(len(labels) - 0.5, -0.5)
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
