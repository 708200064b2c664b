"""Verdicts as a table, printed as they come."""

from collections import Counter

import click

from paralimr import NOISE, Verdict
from paralimr.units import format_hertz


class VerdictTable:
    def __init__(self, sample_rate: float, classes: tuple[str, ...]) -> None:
        self._rate = sample_rate
        self._label_width = max(7, *map(len, classes))
        self._coverage: Counter[str] = Counter()

    def print_row(self, span: Verdict) -> None:
        if not self._coverage:
            start, length = ("start, s", "length, s") if self._rate else ("sample", "samples")
            self._print(start, length, "label", "confidence", "SNR", "frequency", "bandwidth")
        self._coverage[span.label] += span.sample_count
        extent = [
            f"{samples / self._rate:.4f}" if self._rate else str(samples)
            for samples in (span.sample_start, span.sample_count)
        ]
        frequency = ""
        if span.frequency is not None:
            frequency = format_hertz(span.frequency, 7)
        elif span.frequency_offset is not None:
            frequency = "+" * (span.frequency_offset > 0) + format_hertz(span.frequency_offset, 4)
        self._print(
            *extent,
            span.label,
            "" if span.label == NOISE else f"{span.confidence:.0%}",
            "" if span.snr_db is None else f"{round(span.snr_db)} dB",
            frequency,
            "" if span.bandwidth is None else format_hertz(span.bandwidth, 3),
        )

    def print_summary(self) -> None:
        total = self._coverage.total()
        shares = (f"{name} {count / total:.1%}" for name, count in self._coverage.most_common())
        click.echo(f"\n{', '.join(shares)}" if total else "too short for a verdict")

    def _print(self, *cells: str) -> None:
        layout = "{:>10}  {:>10}  {:{width}}  {:>10}  {:>6}" + "  {:>13}  {:>9}" * bool(self._rate)
        click.echo(layout.format(*cells, width=self._label_width).rstrip())
