"""The HTML report, which refers to no other file."""

import base64
import io
import json
from collections.abc import Iterator, Sequence
from html import escape

from matplotlib.figure import Figure

from paralimr_training.reports import figures, tables
from paralimr_training.reports.results import Results

_STYLE = """
body { font: 15px sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }
h4 { color: #a00 }
img { max-width: 100% }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: 0.2em 0.8em; text-align: right; border-bottom: 1px solid #ddd }
td { white-space: nowrap }
th:first-child, td:first-child { text-align: left }
"""


def as_html(results: Results) -> str:
    head = f'<meta charset="utf-8">{_element("title", results.title)}<style>{_STYLE}</style>'
    return "\n".join(['<!doctype html><html lang="en">', head, *_body(results), "</html>\n"])


def _body(results: Results) -> Iterator[str]:
    entries = results.entries
    stages = range(entries[0].stage_count)
    seeds = len(entries[0].seeds)
    yield _element("h1", results.title)
    yield from (_element("h4", caution) for caution in tables.cautions(results))
    yield _element(
        "p",
        f"Data: {results.data}. Accuracy on the test split, in percent"
        + (f": mean and standard deviation of {seeds} seeds." if seeds > 1 else ", for one seed.")
        + " Forgetting is how far the classes of earlier stages end below their best.",
    )
    yield _table(tables.summary(results))
    yield _element("h2", "All classes learned so far")
    yield _image(figures.accuracy_curves(entries, [(s, None) for s in stages]), "Accuracy by SNR")
    if own := [(stage, of) for stage in stages[:0:-1] for of in range(stage + 1)][:12]:
        yield _element("h2", "Each stage's own classes")
        yield _image(figures.accuracy_curves(entries, own), "Accuracy of each stage's classes")
    for entry in entries:
        yield _element("h2", f"Confusion and reconstruction: {entry.name}")
        yield _image(figures.confusion_matrices(entry), "Confusion matrices")
        if entry.reconstructions:
            yield _image(figures.reconstructions(entry.reconstructions), "Reconstructions")
        settings = _element("pre", json.dumps(entry.settings, indent=1, ensure_ascii=False))
        yield f"<details><summary>Settings</summary>{settings}</details>"
    yield _element("h2", "Accuracy by SNR")
    if any(entry.published for entry in entries):
        yield _element("p", "In brackets is the paper's Table 3, measured on genuine RML2016.10a.")
    for stage in stages:
        yield _element("h3", f"After stage {stage + 1}")
        yield _table(tables.by_snr(results, stage))


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"


def _table(rows: Sequence[Sequence[str]]) -> str:
    cells = (
        "".join(_element("td" if number else "th", cell) for cell in row)
        for number, row in enumerate(rows)
    )
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _image(figure: Figure, description: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    encoded = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{encoded}">'
