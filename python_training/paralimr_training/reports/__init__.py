"""Results as JSON, CSV and one self-contained HTML page, for a run or a study."""

from pathlib import Path

from paralimr.atomic import write_bytes
from paralimr_training.reports.results import Results


def write_report(results: Results, stem: Path) -> None:
    from paralimr_training.reports import page, tables  # Matplotlib is slow to import

    for suffix, text in (
        (".json", tables.as_json(results)),
        (".csv", tables.as_csv(results)),
        (".html", page.as_html(results)),
    ):
        write_bytes(stem.with_suffix(suffix), text.encode())
