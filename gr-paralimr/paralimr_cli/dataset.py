"""paralimr dataset"""

from pathlib import Path

import click

from paralimr.atomic import require_new
from paralimr.search_band import TypedBand
from paralimr_cli import options


@click.command()
@options.add
@click.option("--out", type=options.PATH, required=True, help="The HDF5 file to write.")
@click.option(
    "--windows",
    type=click.IntRange(10, 1_000_000),
    metavar="N",
    help="Training windows for each class. [default: twice the signal's, and at least 2,000]",
)
@options.sample_format
@options.rate
@options.frequency
@options.band
@options.seed
def dataset(
    additions: tuple[str, ...],
    out: Path,
    windows: int | None,
    sample_format: str | None,
    rate: float | None,
    frequency: float | None,
    band: TypedBand | None,
    seed: int,
) -> None:
    """Turn labelled recordings into a training file, split by time."""
    from paralimr_training.datasets.hdf5 import write_hdf5
    from paralimr_training.teaching.clips import WINDOW
    from paralimr_training.teaching.recorded import ORIGIN, recorded_blocks
    from paralimr_training.teaching.sources import open_sources

    require_new(out)
    sources = open_sources(additions, sample_format, rate, band, frequency)
    labels, blocks = recorded_blocks(sources, windows, seed)
    count = write_hdf5(out, labels, WINDOW, blocks, origin=ORIGIN, tuned=True)
    click.echo(f"{count:,} windows of {', '.join(labels)} in {out}")
