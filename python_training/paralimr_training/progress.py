"""Progress and notes, on stderr."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

SECONDS_BETWEEN_LOG_LINES = 15

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(
    title: str, total: int, completed: int = 0
) -> Iterator[Callable[[int, str | None], None]]:
    """Yield `advance(steps, status)`. Into a log file it writes an occasional line instead."""
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[status]}", markup=False),
        console=console,
        disable=not console.is_terminal,
        refresh_per_second=2,
        redirect_stdout=False,
    )
    task_id = bar.add_task(title, total=total, completed=completed, status="")
    task = bar.tasks[0]
    last_line = time.monotonic()

    def advance(steps: int, status: str | None) -> None:
        nonlocal last_line
        bar.update(task_id, advance=steps, status=status or task.fields["status"])
        if bar.disable and time.monotonic() - last_line > SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            left = timedelta(seconds=round(task.time_remaining or 0))
            console.print(f"{title}: {task.percentage:.0f}%, {left} left  {task.fields['status']}")

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance


def counted(
    items: Iterable[Item], title: str, total: int, size: Callable[[Item], int]
) -> Iterator[Item]:
    with progress_bar(title, total) as advance:
        for item in items:
            yield item
            advance(size(item), None)
