"""Options that several subcommands share."""

from pathlib import Path

import click

from paralimr.engines import ENGINES

PATH = click.Path(path_type=Path, readable=False)

device = click.option("--device", default="auto", show_default=True, help="auto, cpu or cuda:N.")
engine = click.option(
    "--engine", type=click.Choice(ENGINES), default="auto", help="Chosen for speed if left out."
)
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="S")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
per_class = click.option(
    "--per-class",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most this many windows for each class and SNR.",
)
