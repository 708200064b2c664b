"""paralimr train"""

from dataclasses import replace
from pathlib import Path

import click

from paralimr import ParalimrError, load_model
from paralimr_cli import options
from paralimr_cli.tables import percent, print_table


@click.command()
@click.option("--data", type=options.PATH, required=True, help="A RadioML pickle or HDF5 dataset.")
@click.option("--out", type=options.PATH, required=True, help="The run's folder.")
@click.option(
    "--recipe",
    "recipe_name",
    type=click.Choice(["fast", "paper", "live", "learn"]),
    help="[default: fast; live on tuned windows; learn with --from]",
)
@click.option(
    "--method",
    type=click.Choice(["paralimr", "icarl", "ss", "pr", "lwf", "finetune"]),
    default="paralimr",
    help="Which parts of the method are on.",
)
@click.option("--stages", metavar="5,3,3", help="How many classes each stage adds.")
@click.option("--order", metavar="trained|printed|NAMES", help="The classes, in learning order.")
@click.option("--min-snr", type=float, metavar="DB", help="[default: -4 on RadioML, else none]")
@options.per_class
@click.option("--epochs", type=int, metavar="N", help="For each stage.")
@options.seed
@options.device
@click.option("--from", "base_name", metavar="MODEL", help="Add the new classes to this model.")
@options.settings
def train(
    data: Path,
    out: Path,
    recipe_name: str | None,
    method: str,
    stages: str | None,
    order: str | None,
    min_snr: float | None,
    per_class: int | None,
    epochs: int | None,
    seed: int,
    device: str,
    base_name: str | None,
    settings: tuple[str, ...],
) -> None:
    """Train a model in class-incremental stages. Run it again to resume."""
    from paralimr_training import recipes, run
    from paralimr_training.datasets import open_dataset
    from paralimr_training.datasets.radioml import PAPER_MIN_SNR, paper_dataset_of
    from paralimr_training.plan import plan_stages

    dataset = open_dataset(data)
    base = None if base_name is None else load_model(base_name)
    default_recipe = "learn" if base else "live" if dataset.tuned else "fast"
    recipe = replace(recipes.RECIPES[recipe_name or default_recipe](), **recipes.METHODS[method])
    if epochs is not None:
        recipe = replace(recipe, epochs=epochs, min_steps=0)
    recipe = recipes.with_settings(recipe, settings)
    sizes = None if stages is None else _stage_sizes(stages)
    if min_snr is None and not dataset.tuned and paper_dataset_of(dataset.classes, dataset.window):
        min_snr = float(PAPER_MIN_SNR)
    run_settings = run.RunSettings(
        recipe=recipe,
        stages=plan_stages(dataset, order, sizes, base.card.classes if base else ()),
        seed=seed,
        min_snr=min_snr,
        per_class=per_class,
    )
    reports = run.train(dataset, run_settings, out, device, base)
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
    click.echo(f"model: {out / 'model.pt'}")


def _stage_sizes(text: str) -> list[int]:
    try:
        return [int(size) for size in text.split(",")]
    except ValueError:
        raise ParalimrError(f"--stages takes numbers such as 5,3,3, not {text!r}") from None
