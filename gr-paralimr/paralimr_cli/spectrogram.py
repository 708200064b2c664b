"""A labelled spectrogram of a recording of any length."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import EngFormatter
from scipy import fft

from paralimr import Verdict
from paralimr.atomic import replacing
from paralimr.recordings import Recording

MAX_COLUMNS = 2048
MAX_BOXES = 3000


class Spectrogram:
    """Keeps its memory level by averaging ever more spectra into each column."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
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

    def save(self, path: Path, spans: Sequence[Verdict]) -> None:
        recording, rate = self._recording, self._recording.sample_rate or 1
        columns = max(1, self._spectra // self._spectra_per_column)
        decibels = 10 * np.log10(fft.fftshift(self._sums[:columns], axes=1).T + 1e-300)
        top = float(np.quantile(decibels, 0.9995))
        duration = columns * self._spectra_per_column * self._size / rate
        figure = Figure(figsize=(12, 5), dpi=100, layout="constrained")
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
        axes.set_ylabel("offset from centre" if recording.sample_rate else "cycles a sample")
        if recording.sample_rate:
            axes.yaxis.set_major_formatter(EngFormatter("Hz"))
        self._label(axes, spans, rate, duration)
        with replacing(path) as scratch:
            figure.savefig(scratch, format="png")

    def _label(self, axes: Axes, spans: Sequence[Verdict], rate: float, duration: float) -> None:
        palette = [*colormaps["Set1"](range(1, 6)), *colormaps["tab20"](range(1, 20, 2))]
        names = dict.fromkeys(span.label for span in spans)
        colours = {name: palette[number % len(palette)] for number, name in enumerate(names)}
        bottom, top = axes.get_ylim()
        longest = sorted(spans, key=lambda span: -span.sample_count)[:MAX_BOXES]
        named: list[float] = []
        for span in longest:
            start, length = span.sample_start / rate, span.sample_count / rate
            low, high = bottom, top
            if span.frequency_offset is not None and span.bandwidth is not None:
                reach = 0.6 * span.bandwidth + 0.012 * (top - bottom)
                low, high = span.frequency_offset - reach, span.frequency_offset + reach
            colour = colours[span.label]
            axes.add_patch(
                Rectangle((start, low), length, high - low, fill=False, ec=colour, lw=1.5)
            )
            if all(abs(start - other) > 0.06 * duration for other in named):
                named.append(start)
                axes.text(
                    start,
                    min(high + 0.02 * (top - bottom), top - 0.06 * (top - bottom)),
                    span.label,
                    va="bottom",
                    bbox={"facecolor": "white", "edgecolor": colour, "pad": 2},
                    parse_math=False,
                    clip_on=True,
                )
        if colours:
            handles = [Patch(fill=False, edgecolor=colour, lw=2) for colour in colours.values()]
            legend = axes.legend(handles, colours, loc="upper left", bbox_to_anchor=(1, 1))
            for text in legend.get_texts():
                text.set_parse_math(False)
