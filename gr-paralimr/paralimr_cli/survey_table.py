"""Transmissions as one table, however many recordings they come from."""

from collections import Counter

import click

from paralimr import Transmission
from paralimr.units import format_hertz

MAX_SORTED_ROWS = 10_000
"""Rows come as transmissions end. A file's are put in order of their start, this many at a time."""
_LAYOUT = "{:>5}  {:>10}  {:>10}  {:>14}  {:>9}  {:{width}}  {:>10}  {:>6}  {:>11}  {:14}  {}"


class SurveyTable:
    def __init__(self, classes: tuple[str, ...], names_recordings: bool) -> None:
        self._label_width = max(7, *map(len, classes))
        self._names_recordings = names_recordings
        self._waiting: list[tuple[Transmission, float, str]] = []
        self._counts: Counter[str] = Counter()
        self._heading: tuple[str, ...] = ()

    def add(self, found: Transmission, sample_rate: float, name: str, is_live: bool) -> None:
        self._waiting.append((found, sample_rate, name))
        if is_live or len(self._waiting) >= MAX_SORTED_ROWS:
            self.print_rows()

    def print_rows(self) -> None:
        waiting, self._waiting = self._waiting, []
        for found, rate, name in sorted(
            waiting, key=lambda row: (row[0].sample_start, row[0].band)
        ):
            heading = ("start, s", "length, s", "frequency", "bandwidth")
            if not rate:
                heading = ("sample", "samples", "cycles/sample", "width")
            if heading != self._heading:
                self._heading = heading
                self._print(
                    "id",
                    *heading,
                    "label",
                    "confidence",
                    "SNR",
                    "symbol rate",
                    "protocol",
                    "recording",
                )
            self._counts[found.label] += 1
            snr = "" if found.snr_db is None else f"{round(found.snr_db)} dB"
            sure = f"{found.confidence:.0%}"
            baud = format_hertz(found.symbol_rate, 4, "Bd") if found.symbol_rate else ""
            shown = click.format_filename(name)
            figures = sure, snr, baud, found.protocol or ""
            self._print(str(found.id), *_place(found, rate), found.label, *figures, shown)

    def print_summary(self) -> None:
        total = self._counts.total()
        counts = ", ".join(f"{count} {label}" for label, count in self._counts.most_common())
        plural = "s" * (total != 1)
        click.echo(f"\n{total:,} transmission{plural}: {counts}" if total else "no transmissions")

    def _print(self, *cells: str) -> None:
        last = cells[-1] if self._names_recordings else ""
        click.echo(_LAYOUT.format(*cells[:-1], last, width=self._label_width).rstrip())


def _place(found: Transmission, rate: float) -> tuple[str, ...]:
    if found.frequency_offset is None or found.bandwidth is None:
        low, high = found.band
        extent = map(str, (found.sample_start, found.sample_count))
        return (*extent, f"{(low + high) / 2:+.5f}", f"{high - low:.5f}")
    frequency = "+" * (found.frequency_offset > 0) + format_hertz(found.frequency_offset, 5)
    if found.frequency is not None:
        frequency = format_hertz(found.frequency, 7)
    start, length = (f"{count / rate:.4f}" for count in (found.sample_start, found.sample_count))
    return start, length, frequency, format_hertz(found.bandwidth, 3)
