"""paralimr detector"""

from pathlib import Path

import click

from paralimr.engines import resolve_device
from paralimr_cli import options


@click.command()
@click.option(
    "--out", type=options.PATH, required=True, metavar="DIR", help="Resumed if it exists."
)
@click.option(
    "--frames",
    type=click.IntRange(1, 200_000),
    default=140_000,
    show_default=True,
    help="Of generated bands. Each takes 160 kB of disk and 120 kB of memory.",
)
@click.option("--epochs", type=click.IntRange(min=1), default=12, show_default=True)
@options.seed
@options.device
def detector(out: Path, frames: int, epochs: int, seed: int, device: str) -> None:
    """Train the detector that finds signals, on generated bands."""
    from paralimr_training.detector.training import DetectorRecipe, train_detector

    recipe = DetectorRecipe(frames=frames, epochs=epochs, seed=seed)
    click.echo(f"detector: {train_detector(out, recipe, resolve_device(device))}")
