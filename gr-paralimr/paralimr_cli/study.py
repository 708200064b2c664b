"""paralimr study"""

from dataclasses import replace
from pathlib import Path

import click

from paralimr import ParalimrError
from paralimr_cli import options
from paralimr_cli.tables import print_table

QUICK_PER_CLASS, QUICK_EPOCHS, QUICK_EXEMPLARS = 40, 6, 20


@click.command()
@click.argument(
    "name", type=click.Choice(["compare", "ablation", "sensitivity", "channels", "memory"])
)
@click.option("--out", type=options.PATH, required=True, help="A folder, which studies may share.")
@click.option("--data", type=options.PATH, help="Your dataset.  [default: a generated replica]")
@click.option("--replica", type=click.Choice(["rml2016", "rml2018"]), help="[default: rml2016]")
@click.option("--seeds", type=click.IntRange(1, 100), metavar="N", help="[default: 3]")
@click.option("--quick", is_flag=True, help="One seed, little data and few epochs, to try it out.")
@click.option("--recipe", "recipe_name", type=click.Choice(["fast", "paper"]), default="fast")
@click.option(
    "--method",
    "methods",
    type=options.METHOD,
    multiple=True,
    help="Repeat for several.  [default: the study's own]",
)
@click.option(
    "--baseline-epochs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Add iCaRL with the paper's settings, its schedule scaled to N epochs.",
)
@click.option(
    "--jobs", type=click.IntRange(1, 256), default=1, metavar="N", help="Train N runs at once."
)
@options.stages
@options.order
@options.min_snr
@options.per_class
@options.epochs
@options.device
@options.settings
def study(
    name: str,
    out: Path,
    data: Path | None,
    replica: str | None,
    seeds: int | None,
    quick: bool,
    recipe_name: str,
    methods: tuple[str, ...],
    baseline_epochs: int | None,
    jobs: int,
    stages: list[int] | None,
    order: str | None,
    min_snr: float | None,
    per_class: int | None,
    epochs: int | None,
    device: str,
    settings: tuple[str, ...],
) -> None:
    """Run an experiment of many runs and write its report. Run it again to resume."""
    if name == "channels" and (data or replica):
        raise ParalimrError(
            "channels generates its own four datasets; leave out --data and --replica"
        )
    if data and replica:
        raise ParalimrError("give either --data or --replica")

    from paralimr_training import load_dataset, recipes
    from paralimr_training.reports import tables, write_report
    from paralimr_training.studies import Study, designs

    baseline = recipes.chosen("paper", "icarl", baseline_epochs) if baseline_epochs else None
    if quick:
        per_class, epochs = per_class or QUICK_PER_CLASS, epochs or QUICK_EPOCHS
        settings = (f"exemplars={QUICK_EXEMPLARS}", *settings)
        baseline = baseline and replace(baseline, exemplars=QUICK_EXEMPLARS)
    recipe = recipes.chosen(recipe_name, "paralimr", epochs, **recipes.parsed(settings))
    results = Study(
        folder=out,
        seeds=seeds or (1 if quick else 3),
        data=load_dataset(data) if data else None,
        order=order,
        stage_sizes=stages,
        min_snr=min_snr,
        per_class=per_class,
        device=device,
        jobs=jobs,
        is_quick=quick,
    ).conduct(
        designs.TITLES[name],
        designs.variants(name, recipe, methods, replica or "rml2016", baseline),
    )
    stem = out / f"{name}-{results.digest}"
    write_report(results, stem)
    for caution in tables.cautions(results):
        click.echo(caution)
    print_table(tables.summary(results))
    click.echo(f"report: {stem}.html, .csv and .json")
