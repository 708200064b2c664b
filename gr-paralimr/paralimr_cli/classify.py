"""paralimr classify"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from paralimr import NOISE, Recognizer, Verdict, load_model
from paralimr.recordings import Recording, open_recording
from paralimr.search_band import TypedBand
from paralimr.spans import joined
from paralimr_cli import options
from paralimr_cli.outputs import listening
from paralimr_cli.verdict_table import VerdictTable


@click.command()
@click.argument("name", metavar="RECORDING")
@options.model
@options.sample_format
@options.rate
@options.frequency
@options.band
@click.option("--tune/--no-tune", default=None, help="Override the model's own setting.")
@click.option("--json", "as_json", is_flag=True, help="Print each verdict as a line of JSON.")
@options.annotate
@options.plot
@options.device
@options.threads
@options.engine
def classify(
    name: str,
    model_name: str,
    sample_format: str | None,
    rate: float | None,
    frequency: float | None,
    band: TypedBand | None,
    tune: bool | None,
    as_json: bool,
    annotate: Path | None,
    plot: Path | None,
    device: str,
    threads: int,
    engine: str,
) -> None:
    """Name the signals in a recording: SigMF, WAV, raw I/Q, or - for standard input."""
    recording, model = open_recording(name, sample_format, rate, frequency), load_model(model_name)
    search_band = recording.search_band(band)
    if tune is None and (band or recording.datatype.is_real):
        tune = True
    recognizer = Recognizer(
        model,
        sample_rate=recording.sample_rate,
        tune=tune,
        band=search_band,
        is_real=recording.datatype.is_real,
        device=options.device_for(recording, device),
        engine=engine,
        threads=threads,
    )
    with listening(recording, recognizer, search_band, annotate, plot) as (verdicts, marked):
        for span in _printed(verdicts, recording, model.card.labels, as_json):
            if (annotate or plot) and span.label != NOISE:
                marked.append(span)


def _printed(
    verdicts: Iterable[Verdict], recording: Recording, classes: tuple[str, ...], as_json: bool
) -> Iterator[Verdict]:
    """Print each verdict as JSON, or each run of them as a row. Yield the runs."""

    def echoed(verdict: Verdict) -> Verdict:
        click.echo(json.dumps(verdict.as_dict()))
        return verdict

    breaks = [capture.start for capture in recording.captures]
    if as_json:
        yield from joined(map(echoed, verdicts), breaks)
        return
    # A pipe may never end, so its rows cannot wait for the signal to change.
    longest = (int(recording.sample_rate) or 1 << 20) if recording.is_pipe else None
    table = VerdictTable(recording.sample_rate, classes)
    for span in joined(verdicts, breaks, longest):
        table.print_row(span)
        yield span
    table.print_summary()
