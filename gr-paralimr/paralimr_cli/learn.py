"""paralimr learn"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from paralimr import ParalimrError, load_model
from paralimr.atomic import require_new
from paralimr.search_band import TypedBand
from paralimr_cli import options
from paralimr_cli.explanation import worded
from paralimr_cli.tables import percent, print_table

if TYPE_CHECKING:
    from paralimr_training.teaching.lesson import Score


@click.command()
@click.argument("model_name", metavar="MODEL")
@options.add
@click.option("--out", type=options.PATH, required=True, metavar="NEW.pt", help="The new model.")
@options.sample_format
@options.rate
@options.frequency
@options.band
@options.seed
@options.device
@options.settings
def learn(
    model_name: str,
    additions: tuple[str, ...],
    out: Path,
    sample_format: str | None,
    rate: float | None,
    frequency: float | None,
    band: TypedBand | None,
    seed: int,
    device: str,
    settings: tuple[str, ...],
) -> None:
    """Teach a model new modulations from recordings, keeping those that it knows."""
    from paralimr_training.teaching.sources import open_sources

    require_new(out)
    model, sources = (
        load_model(model_name),
        open_sources(additions, sample_format, rate, band, frequency),
    )

    from paralimr_training import recipes
    from paralimr_training.state.learning_state import state_path
    from paralimr_training.teaching.lesson import teach

    require_new(state_path(out))
    lesson = teach(
        model, sources, recipes.chosen("learn", **recipes.parsed(settings)), seed, device
    )
    for path in (out, state_path(out)):
        require_new(path)  # again, as minutes have passed
    lesson.save(out)
    for label, kind in lesson.kinds.items():
        told = ", ".join(f"{name} {value}" for name, value in worded(kind.figures))
        click.echo(f"{label} is a kind of {kind.of}" + f": {told}" * bool(told))
    if lesson.scores:
        _print_scores(lesson.scores)
    click.echo(f"model: {out}")
    if lesson.refusals:
        raise ParalimrError(". ".join([*lesson.refusals, "The model has the other labels"]))


def _print_scores(scores: "list[Score]") -> None:
    old = [(s.before, s.after) for s in scores if not s.is_taught and s.before is not None]
    print_table(
        [
            ["held-out windows", "before", "after"],
            *([s.label + " *" * s.is_taught, percent(s.before), percent(s.after)] for s in scores),
            [
                "mean of the old",
                *(percent(sum(column) / len(old)) for column in zip(*old, strict=True)),
            ],
        ]
    )
    click.echo("\n* taught now")
