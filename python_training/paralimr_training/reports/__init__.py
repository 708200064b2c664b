"""Results as JSON, CSV and one self-contained HTML page, for a run or a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from paralimr_training.reports.results import Entry, Results

if TYPE_CHECKING:
    from paralimr_training.run import Run


def write_run_report(run: "Run", folder: Path, stages: list[dict[str, Any]]) -> None:
    name = "the first model as stage 1, then this run" if run.record["base"] else "this run"
    entry = Entry(name, run.record, [stages], run.reconstructions(folder))
    write_report(Results("Training run", run.dataset.description, [entry]), folder / "report")


def write_report(results: Results, stem: Path) -> None:
    from paralimr.atomic import write_bytes
    from paralimr_training.reports import page, tables  # Matplotlib is slow to import

    for suffix, text in (
        (".json", tables.as_json(results)),
        (".csv", tables.as_csv(results)),
        (".html", page.as_html(results)),
    ):
        write_bytes(stem.with_suffix(suffix), text.encode())
