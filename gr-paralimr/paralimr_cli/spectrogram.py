"""A labelled spectrogram of a recording of any length."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import AutoLocator, EngFormatter
from scipy import fft

from paralimr import Transmission, Verdict
from paralimr.atomic import replacing
from paralimr.recordings import Recording
from paralimr.units import format_hertz

MAX_COLUMNS = 2048
MAX_BOXES, MAX_RETUNES = 3000, 30


class Spectrogram:
    """Keeps its memory level by averaging ever more spectra into each column."""

    def __init__(self, recording: Recording, path: Path) -> None:
        self._recording, self._path = recording, path
        self._size = 512 if (recording.sample_count or 1 << 20) >= 1 << 17 else 128
        self._taper = np.hanning(self._size).astype(np.float32)
        self._sums = np.zeros((MAX_COLUMNS, self._size))
        self._spectra, self._spectra_per_column = 0, 1
        self._rest = np.empty(0, np.complex64)

    def add(self, samples: np.ndarray) -> None:
        samples = np.concatenate([self._rest, samples])
        count = len(samples) // self._size
        self._rest = samples[count * self._size :]
        while self._spectra + count > MAX_COLUMNS * self._spectra_per_column:
            halved = self._sums[0::2] + self._sums[1::2]
            self._sums = np.concatenate([halved, np.zeros_like(halved)])
            self._spectra_per_column *= 2
        if count:
            with np.errstate(all="ignore"):
                spectra = fft.fft(samples[: count * self._size].reshape(count, -1) * self._taper)
                powers = np.nan_to_num(np.abs(spectra).astype(np.float64) ** 2, posinf=0)
            columns = (self._spectra + np.arange(count)) // self._spectra_per_column
            firsts = np.flatnonzero(np.diff(columns, prepend=-1))
            self._sums[columns[firsts]] += np.add.reduceat(powers, firsts)
            self._spectra += count

    def save(self, spans: Sequence[Verdict | Transmission]) -> None:
        recording, rate = self._recording, self._recording.sample_rate or 1
        columns = max(1, self._spectra // self._spectra_per_column)
        decibels = 10 * np.log10(fft.fftshift(self._sums[:columns], axes=1).T + 1e-300)
        top = float(np.quantile(decibels, 0.9995))
        duration = columns * self._spectra_per_column * self._size / rate
        figure = Figure(figsize=(12, 7), dpi=100, layout="constrained")
        axes = figure.subplots()
        axes.imshow(
            decibels,
            cmap="gray",
            origin="lower",
            aspect="auto",
            extent=(0, duration, -rate / 2, rate / 2),
            vmin=min(top - 15, max(top - 70, float(np.quantile(decibels, 0.25)))),
            vmax=top,
        )
        axes.set_ylim(0 if recording.datatype.is_real else -rate / 2, rate / 2)
        axes.set_title(click.format_filename(recording.name, shorten=True), parse_math=False)
        axes.set_xlabel("time, s" if recording.sample_rate else "sample")
        centres = {capture.frequency for capture in recording.captures}
        centre = centres.pop() if len(centres) == 1 and recording.sample_rate else None
        axes.set_ylabel("offset from centre" if recording.sample_rate else "cycles a sample")
        if centre:
            ticks = AutoLocator().tick_values(*(centre + edge for edge in axes.get_ylim()))[1:-1]
            axes.set_yticks([t - centre for t in ticks], [format_hertz(t, 10) for t in ticks])
            axes.set_ylabel("frequency")
        elif recording.sample_rate:
            axes.yaxis.set_major_formatter(EngFormatter("Hz"))
        for before, capture in itertools.pairwise(recording.captures[:MAX_RETUNES]):
            if capture.frequency not in (None, before.frequency):
                axes.axvline(capture.start / rate, color="white", ls="--", lw=1)
                name, where = (
                    f" to {format_hertz(capture.frequency or 0, 8)}",
                    axes.get_xaxis_transform(),
                )
                axes.text(capture.start / rate, 0.01, name, color="white", size=8, transform=where)
        self._label(axes, spans, rate, duration)
        with replacing(self._path) as scratch:
            figure.savefig(scratch, format="png")

    def _label(
        self, axes: Axes, spans: Sequence[Verdict | Transmission], rate: float, duration: float
    ) -> None:
        palette = [*colormaps["Set1"](range(1, 6)), *colormaps["tab20"](range(1, 20, 2))]
        names = dict.fromkeys(span.label for span in spans)
        colours = {name: palette[number % len(palette)] for number, name in enumerate(names)}
        bottom, top = axes.get_ylim()
        longest = sorted(spans, key=lambda span: -span.sample_count)[:MAX_BOXES]
        named: list[tuple[float, float]] = []
        for span in longest:
            start, length = span.sample_start / rate, span.sample_count / rate
            low, high = bottom, top
            if isinstance(span, Transmission):
                low, high = (edge * rate for edge in span.band)
            elif span.frequency_offset is not None and span.bandwidth is not None:
                low, high = (span.frequency_offset + side * span.bandwidth / 2 for side in (-1, 1))
            margin = 0.1 * (high - low) + 0.005 * (top - bottom)
            low, high = low - margin, high + margin
            colour = colours[span.label]
            axes.add_patch(
                Rectangle((start, low), length, high - low, fill=False, ec=colour, lw=1.5)
            )
            place = (start / duration, min(high, top - 0.04 * (top - bottom)) / (top - bottom))
            if all(abs(place[0] - x) > 0.07 or abs(place[1] - y) > 0.035 for x, y in named):
                named.append(place)
                axes.text(
                    start + 0.003 * duration,
                    (place[1] + 0.006) * (top - bottom),
                    span.label,
                    va="bottom",
                    size=8,
                    bbox={"facecolor": "white", "edgecolor": colour, "pad": 1},
                    parse_math=False,
                    clip_on=True,
                )
        if colours:
            handles = [Patch(fill=False, edgecolor=colour, lw=2) for colour in colours.values()]
            legend = axes.legend(handles, colours, loc="upper left", bbox_to_anchor=(1, 1))
            for text in legend.get_texts():
                text.set_parse_math(False)
