"""paralimr survey"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

from paralimr import UNKNOWN, ParalimrError, Surveyor, Transmission, load_model
from paralimr.log.logbook import DEFAULT_MEGABYTES, Logbook, checked_log
from paralimr.log.schema import recordings_folder
from paralimr.recordings import Recording, open_recording
from paralimr.recordings.extracts import Extracts
from paralimr.recordings.folders import recordings_in, stem_of
from paralimr.recordings.sigmf_reader import META
from paralimr.search_band import TypedBand
from paralimr.thresholds import MAX_TRACKS
from paralimr_cli import options
from paralimr_cli.outputs import listening
from paralimr_cli.survey_log import logging, require_labels
from paralimr_cli.survey_table import SurveyTable


@click.command()
@click.argument("names", metavar="RECORDING...", nargs=-1, required=True)
@options.model
@options.sample_format
@options.rate
@options.frequency
@options.bands
@click.option("--min-snr", type=float, metavar="DB", help="Leave out weaker transmissions.")
@click.option("--json", "as_json", is_flag=True, help="Print each transmission as a line of JSON.")
@options.annotate
@options.plot
@click.option("--extract", type=options.PATH, metavar="DIR", help="Save each one as narrow SigMF.")
@click.option("--log", type=options.PATH, metavar="FILE", help="Add them to this SQLite log.")
@click.option(
    "--keep",
    default=UNKNOWN,
    show_default=True,
    metavar="LABELS",
    help="Whose samples are saved beside the log: labels with commas, or all.",
)
@click.option(
    "--max-megabytes",
    type=float,
    default=DEFAULT_MEGABYTES,
    show_default=True,
    help="For all those samples; 0 saves none.",
)
@options.device
def survey(
    names: tuple[str, ...],
    model_name: str,
    sample_format: str | None,
    rate: float | None,
    frequency: float | None,
    bands: list[TypedBand],
    min_snr: float | None,
    as_json: bool,
    annotate: Path | None,
    plot: Path | None,
    extract: Path | None,
    log: Path | None,
    keep: str,
    max_megabytes: float,
    device: str,
) -> None:
    """List every transmission in recordings, folders of them, or - for standard input.

    With several recordings, --annotate and --plot name folders.
    """
    log = log and checked_log(log, max_megabytes)
    model, stems = load_model(model_name), _stems(names, log and recordings_folder(log).resolve())
    require_labels(keep, model.card.labels)
    is_many = list(stems) != list(names[:1])
    table, failures = SurveyTable(model.card.labels, is_many), 0
    for name, stem in stems.items():
        try:
            if Path(name).expanduser().is_dir():
                raise ParalimrError(f"the folder {name} holds no recordings")
            recording = open_recording(name, sample_format, rate, frequency)
            searched = [band for band in map(recording.search_band, bands) if band]
            surveyor = Surveyor(
                model,
                sample_rate=recording.sample_rate,
                bands=searched,
                is_real=recording.datatype.is_real,
                min_snr_db=min_snr,
                device=options.device_for(recording, device),
            )
            if extract:
                surveyor.on_burst = Extracts(extract, stem).write
            outputs = [
                _inside(path, stem + ending) if path and is_many else path
                for path, ending in ((annotate, META), (plot, ".png"))
            ]
            search = ["survey", searched]
            book = log and logging(log, recording, surveyor, (search, min_snr), keep, max_megabytes)
            with book or nullcontext() as logbook:
                for found in _surveyed(recording, surveyor, logbook, search, *outputs):
                    if as_json:
                        click.echo(json.dumps({"recording": name, **found.as_dict()}))
                    else:
                        table.add(found, recording.sample_rate, name, recording.is_pipe)
        except ParalimrError as error:  # one bad file among many should not lose the rest
            if not is_many:
                raise
            failures += 1
            click.echo(f"paralimr: {error}", err=True)
        finally:
            table.print_rows()
    if not as_json:
        table.print_summary()
    if failures:
        raise ParalimrError(f"{failures} of {len(stems)} recordings could not be surveyed")


def _stems(names: tuple[str, ...], own_folder: Path | None) -> dict[str, str]:
    """Each recording, with a name of its own for what is made from it. Those in a log's
    `own_folder` are in the log already."""
    stems, counts = {}, Counter[str]()
    for name in names:
        folder = Path(name).expanduser()
        inside = recordings_in(folder) if folder.is_dir() else []
        files = [
            str(path)
            for path in inside
            if not (own_folder and own_folder in path.resolve().parents)
        ] or [name]
        for file in (file for file in files if file not in stems):
            stem = "stdin" if file == "-" else stem_of(Path(file))
            counts[stem.lower()] += 1
            stems[file] = f"{stem}~{counts[stem.lower()]}" if counts[stem.lower()] > 1 else stem
    return stems


def _inside(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def _surveyed(
    recording: Recording,
    surveyor: Surveyor,
    logbook: Logbook | None,
    search: object,
    annotate: Path | None,
    plot: Path | None,
) -> Iterator[Transmission]:
    """Each transmission as it ends. The annotations and the picture are written after the last."""
    with listening(recording, surveyor, search, annotate, plot) as (transmissions, marked):
        for found in transmissions:
            if logbook:
                logbook.add(found)
            if found.state == "closed":
                marked += [found] if annotate or plot else []
                yield found
    if dropped := surveyor.dropped_tracks:
        click.echo(
            f"paralimr: over {MAX_TRACKS:,} signals were on at once in {recording.name}, so the "
            f"weakest were dropped {dropped:,} times",
            err=True,
        )
