"""paralimr generate"""

from pathlib import Path

import click

from paralimr_cli import options


@click.command()
@click.argument(
    "preset",
    type=click.Choice(["live", "rml2016", "rml2018", "awgn", "rayleigh", "rician", "combined"]),
)
@click.option("--out", type=options.PATH, required=True, help="The HDF5 file to write.")
@click.option(
    "--per-class",
    type=click.IntRange(1, 100_000),
    default=1000,
    show_default=True,
    metavar="N",
    help="Windows for each class and SNR.",
)
@options.seed
def generate(preset: str, out: Path, per_class: int, seed: int) -> None:
    """Generate a dataset.

    live is randomised signals as the front end delivers them. rml2016 and rml2018 are replicas,
    not RadioML itself. The other four are RML2016's classes through those channels.
    """
    from paralimr_training.synthesis.presets import generate_dataset

    count = generate_dataset(preset, out, per_class, seed)
    click.echo(f"{count:,} generated windows in {out}")
