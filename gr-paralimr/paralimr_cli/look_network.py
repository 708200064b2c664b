"""paralimr look-network"""

from pathlib import Path

import click

from paralimr import load_model
from paralimr_cli import options


@click.command("look-network")
@click.option("--out", type=options.PATH, required=True, metavar="DIR", help="Keeps the examples.")
@click.option("--per-class", type=click.IntRange(1, 20_000), default=2500, show_default=True)
@click.option("--epochs", type=click.IntRange(1, 1000), default=20, show_default=True)
@options.model
@options.seed
def look_network(out: Path, per_class: int, epochs: int, model_name: str, seed: int) -> None:
    """Train the network that judges whole looks, and fit its weight against a model's windows."""
    from paralimr_training.look_network.training import train_look_network

    path = train_look_network(out, per_class, epochs, seed, load_model(model_name))
    click.echo(f"look network: {path}")
