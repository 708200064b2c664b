"""paralimr train"""

from pathlib import Path

import click

from paralimr_cli import options
from paralimr_cli.tables import percent, print_table


@click.command()
@click.option(
    "--data", type=options.PATH, required=True, help="RadioML, HDF5, .npz, .npy, .mat, or a folder."
)
@click.option("--out", type=options.PATH, required=True, help="The run's folder.")
@click.option(
    "--recipe",
    "recipe_name",
    type=click.Choice(["fast", "paper", "live", "learn"]),
    help="[default: fast; live on tuned windows; learn with --from]",
)
@click.option(
    "--method", type=options.METHOD, default="paralimr", help="Which parts of the method are on."
)
@options.stages
@options.order
@options.min_snr
@options.per_class
@options.epochs
@options.seed
@options.device
@click.option("--from", "base_name", metavar="MODEL", help="Add the new classes to this model.")
@options.settings
@click.option("--tensorboard", is_flag=True, help="Also log to TensorBoard, in the run's folder.")
def train(
    data: Path,
    out: Path,
    recipe_name: str | None,
    method: str,
    stages: list[int] | None,
    order: str | None,
    min_snr: float | None,
    per_class: int | None,
    epochs: int | None,
    seed: int,
    device: str,
    base_name: str | None,
    settings: tuple[str, ...],
    tensorboard: bool,
) -> None:
    """Train a model in class-incremental stages. Run it again to resume."""
    import paralimr_training
    from paralimr_training import recipes

    trained = paralimr_training.train(
        data,
        out,
        classes=order,
        stages=stages,
        recipe=recipe_name,
        method=method,
        epochs=epochs,
        min_snr=min_snr,
        per_class=per_class,
        seed=seed,
        device=device,
        base=base_name,
        tensorboard=tensorboard,
        settings=recipes.parsed(settings),
    )
    reports = trained.stages
    if not reports:  # one of torchrun's other processes
        return
    print_table(
        [
            ["test SNR, dB", *(f"stage {number + 1}" for number in range(len(reports)))],
            *(
                [snr, *(percent(report["by_snr"].get(snr)) for report in reports)]
                for snr in reports[-1]["by_snr"]
            ),
            ["all", *(percent(report["accuracy"]) for report in reports)],
        ]
    )
    click.echo(f"model: {trained.model}\nreport: {trained.report}")
