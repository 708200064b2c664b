"""Spreading generation over the processor's cores."""

import itertools
import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Result = TypeVar("Result")


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    import scipy.signal  # noqa: F401  (its own BLAS must be loaded before it can be limited)

    threadpool_limits(1)


def in_parallel(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
) -> Iterator[Result]:
    """Results in order, with only a few in memory at once."""
    workers = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _prepare_worker) as pool:
        submitted = (pool.submit(function, *task) for task in tasks)
        running = deque(itertools.islice(submitted, 4 * (workers or 1)))
        while running:
            running.extend(itertools.islice(submitted, 1))
            yield running.popleft().result()
