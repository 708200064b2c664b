"""paralimr report"""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from importlib import import_module
from pathlib import Path

import click
import numpy as np

from paralimr.atomic import require_new, write_bytes
from paralimr.log.emitters import emitters_of, outages_of
from paralimr.log.reading import Choice, Heard, Span, read_log
from paralimr.search_band import TypedBand
from paralimr.spreadsheet import csv_text
from paralimr_cli import emitter_rows, options
from paralimr_cli.tables import print_table


def _date(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip().upper().replace("Z", "+00:00"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a date such as '2027-01-31 22:00'") from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()


@click.command()
@click.argument("log", type=options.PATH)
@click.option("--since", metavar="DATE", callback=_date, help="In UTC, unless it gives a zone.")
@click.option("--until", metavar="DATE", callback=_date)
@options.band
@click.option("--label", "labels", multiple=True, help="Only these; with commas, or repeated.")
@options.as_json
@click.option("--csv", type=options.PATH, metavar="OUT", help="Write the emitters as CSV.")
@click.option("--html", type=options.PATH, metavar="OUT", help="Write one self-contained page.")
def report(
    log: Path,
    since: float | None,
    until: float | None,
    band: TypedBand | None,
    labels: tuple[str, ...],
    as_json: bool,
    csv: Path | None,
    html: Path | None,
) -> None:
    """List the emitters in a log: who was heard, when and how often."""
    dates = -np.inf if since is None else since, np.inf if until is None else until
    if dates[0] > dates[1]:
        raise click.UsageError("--since is later than --until")
    if csv and csv == html:
        raise click.UsageError("--csv and --html name the same file")
    for path in filter(None, (csv, html)):
        require_new(path)
    names = (*labels, *(name for text in labels for name in text.split(",")))
    # The page's pictures are slow to import and to draw, so that goes on beside the rest.
    painter = ThreadPoolExecutor(1)
    if html:
        painter.submit(import_module, "paralimr_cli.report_page")
    heard = read_log(log.expanduser(), Choice(*dates, band, names))
    outages = list(outages_of(heard.coverage))
    pictures = painter.submit(_pictures, heard, outages) if html else None
    painter.shutdown(wait=False)
    if labels and not len(heard.rows):
        where = " in that time and band" * (since is not None or until is not None or bool(band))
        click.echo(f"paralimr: --label matches no modulation label{where}", err=True)
    emitters = emitters_of(heard)
    records = [emitter_rows.record_of(n, emitter) for n, emitter in enumerate(emitters, 1)]
    lost = Counter[str]()
    for span in outages:
        lost[span.state] += span.stop - span.start  # type: ignore[assignment]
    summary = emitter_rows.summary(heard, len(emitters), lost)
    if csv:
        rows = ([record.get(key) for key in emitter_rows.KEYS] for record in records)
        write_bytes(csv, csv_text([emitter_rows.KEYS, *rows]).encode("utf-8-sig", "replace"))
    if html and pictures:
        from paralimr_cli.report_page import page

        text = page(log.name, summary, emitters, pictures.result())
        write_bytes(html, text.encode(errors="replace"))
    if as_json:
        spans = [
            {"state": state, "start": emitter_rows.iso(start), "stop": emitter_rows.iso(stop)}
            for start, stop, state in outages
        ]
        whole = {"transmissions": len(heard.rows), "emitters": records, "outages": spans}
        click.echo(json.dumps(whole))
        return
    if emitters:
        cells = (emitter_rows.cells_of(n, emitter) for n, emitter in enumerate(emitters, 1))
        print_table([emitter_rows.HEADINGS, *([text for text, _ in row] for row in cells)])
    click.echo("\n" * bool(emitters) + summary)
    for record in (record for record in records if "teach" in record):
        click.echo(f"\nto teach emitter {record['id']}:\n  {record['teach']}")


def _pictures(heard: Heard, outages: list[Span]) -> list[str]:
    from paralimr_cli.report_pictures import occupancies

    return list(occupancies(heard, outages))
