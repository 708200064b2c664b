"""paralimr evaluate"""

import json
from pathlib import Path

import click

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
    import paralimr_training

    report = paralimr_training.evaluate(
        model_name,
        data,
        split=split,
        min_snr=min_snr,
        per_class=per_class,
        device=device,
        engine=engine,
    )
    if as_json:
        click.echo(json.dumps(report))
        return
    for title, key in (("SNR, dB", "by_snr"), ("class", "by_class")):
        print_table([[title, "accuracy"], *([k, percent(v)] for k, v in report[key].items())])
        click.echo()
    click.echo(f"{percent(report['accuracy'])} of {report['count']:,} windows")
