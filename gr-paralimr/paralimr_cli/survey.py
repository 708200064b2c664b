"""paralimr survey"""

import json
from collections import Counter
from pathlib import Path

import click

from paralimr import UNKNOWN, ParalimrError, load_model
from paralimr.cores import checked_threads
from paralimr.log.logbook import DEFAULT_MEGABYTES, checked_log
from paralimr.log.schema import recordings_folder
from paralimr.recordings.folders import recordings_in, stem_of
from paralimr.recordings.sigmf_reader import META
from paralimr.search_band import TypedBand
from paralimr_cli import options
from paralimr_cli.survey_job import SurveyJob
from paralimr_cli.survey_log import require_labels
from paralimr_cli.survey_table import SurveyTable
from paralimr_cli.survey_workers import surveyed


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
@options.threads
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
    threads: int,
) -> None:
    """List every transmission in recordings, folders of them, or - for standard input.

    With several recordings, --annotate and --plot name folders.
    """
    if keep != UNKNOWN and not log:
        raise click.UsageError("--keep saves samples beside a log; give --log, or use --extract")
    if extract and extract.is_file():
        raise ParalimrError(f"{extract} is a file; --extract takes a folder")
    log = log and checked_log(log, max_megabytes)
    model, stems = load_model(model_name), _stems(names, log and recordings_folder(log).resolve())
    require_labels(keep, model.card.labels)
    is_many = list(stems) != list(names[:1])
    jobs = [
        SurveyJob(
            name=name,
            stem=stem,
            model=model,
            sample_format=sample_format,
            rate=rate,
            frequency=frequency,
            bands=bands,
            min_snr=min_snr,
            annotate=_inside(annotate, stem + META) if annotate and is_many else annotate,
            plot=_inside(plot, stem + ".png") if plot and is_many else plot,
            extract=extract,
            log=log,
            keep=keep,
            max_megabytes=max_megabytes,
            device=device,
            threads=threads,
        )
        for name, stem in stems.items()
    ]
    table, failures = SurveyTable(model.card.labels, is_many), 0
    for name, rows in zip(stems, surveyed(jobs, checked_threads(threads)), strict=True):
        try:
            for recording, found in rows:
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
