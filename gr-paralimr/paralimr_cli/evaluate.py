"""paralimr evaluate"""

import json
from pathlib import Path

import click

from paralimr import load_model
from paralimr.engines import open_engine
from paralimr_cli import options
from paralimr_cli.tables import percent, print_table


@click.command()
@click.argument("model_name", metavar="MODEL")
@click.argument("data", metavar="DATASET", type=options.PATH)
@click.option(
    "--split",
    type=click.Choice(["test", "all"]),
    help="[default: test on the dataset that trained the model, else all]",
)
@click.option("--min-snr", type=float, metavar="DB", help="Leave out lower SNR labels.")
@options.per_class
@options.device
@options.engine
@options.as_json
def evaluate(
    model_name: str,
    data: Path,
    split: str | None,
    min_snr: float | None,
    per_class: int | None,
    device: str,
    engine: str,
    as_json: bool,
) -> None:
    """Measure a model's accuracy on a dataset, by SNR and by class."""
    from paralimr_training import evaluation
    from paralimr_training.datasets import open_dataset

    model, dataset = load_model(model_name), open_dataset(data)
    rows = evaluation.rows_to_score(model, dataset, split, min_snr, per_class)
    report = evaluation.evaluate(model, open_engine(model, device, engine), dataset, rows)
    if as_json:
        click.echo(json.dumps(report))
        return
    for title, key in (("SNR, dB", "by_snr"), ("class", "by_class")):
        print_table([[title, "accuracy"], *([k, percent(v)] for k, v in report[key].items())])
        click.echo()
    click.echo(f"{percent(report['accuracy'])} of {report['count']:,} windows")
