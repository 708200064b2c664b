"""A log's report as one HTML page, which fetches nothing."""

from html import escape
from pathlib import Path
from string import Template

from paralimr import UNKNOWN
from paralimr.log.emitters import Emitter
from paralimr_cli import emitter_rows, report_pictures

MAX_LISTED, MAX_THUMBNAILS = 5000, 100
"""The busiest so many. A browser is slow to sort more."""


def page(title: str, summary: str, emitters: list[Emitter], pictures: list[str]) -> str:
    busiest = sorted(enumerate(emitters, 1), key=lambda each: -each[1].count)[:MAX_LISTED]
    if len(busiest) < len(emitters):
        summary += f". The {MAX_LISTED:,} busiest are listed; --csv gives them all"
    unknown = [each for each in busiest if each[1].label == UNKNOWN][:MAX_THUMBNAILS]
    return Template(Path(__file__).with_name("report.html").read_text("utf-8")).substitute(
        title=escape(title),
        summary=escape(summary),
        pictures="".join(f'<img alt="Occupancy" src="{picture}">' for picture in pictures),
        headings="".join(f"<th><button>{name}</button>" for name in emitter_rows.HEADINGS),
        rows="\n".join(_row(*each) for each in sorted(busiest)),
        unknown="<h2>Unknown emitters</h2>" * bool(unknown)
        + "\n".join(_card(*each) for each in unknown),
    )


def _row(number: int, emitter: Emitter) -> str:
    return "<tr>" + "".join(
        ("<td>" if order is None else f'<td data-order="{order}">') + escape(text)
        for text, order in emitter_rows.cells_of(number, emitter)
    )


def _card(number: int, emitter: Emitter) -> str:
    _, (where, _), (width, _), *_ = emitter_rows.cells_of(number, emitter)
    picture = emitter.saved and report_pictures.thumbnail(emitter.saved.folder)
    advice = "None of its samples were saved."
    if command := emitter_rows.teaching_command(emitter):
        advice = f"To teach it, under any name:<br><code>{escape(command)}</code>"
    image = f'<img alt="Spectrogram" src="{picture}">' if picture else ""
    words = f"<b>Emitter {number}</b> at {where}, {width} wide<br>{advice}"
    return f'<div class="card">{image}<p>{words}</div>'
