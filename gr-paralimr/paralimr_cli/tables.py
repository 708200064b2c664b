"""Plain tables on stdout."""

from collections.abc import Iterable, Sequence

import click


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """The first column is aligned left and the others right."""
    rows = list(rows)
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        click.echo("  ".join([name.ljust(first), *map(str.rjust, cells, others)]).rstrip())


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}%"
