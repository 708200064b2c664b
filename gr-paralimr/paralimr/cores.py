"""How many of the processor's cores may be used, and spreading work over them."""

import itertools
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any, TypeVar

from paralimr.errors import ParalimrError

Result = TypeVar("Result")


@cache
def usable_cores() -> int:
    """Within this process's affinity, and a container's quota."""
    import joblib

    return int(joblib.cpu_count())


def checked_threads(threads: int) -> int:
    """0 is all that may be used. More than that would only wait for each other."""
    if not isinstance(threads, int) or threads < 0:
        raise ParalimrError(f"threads must be a whole number, or 0 for all cores, not {threads!r}")
    return min(threads or usable_cores(), usable_cores())


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    import scipy.signal  # noqa: F401  (its own BLAS must be loaded before it can be limited)
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)


def in_parallel(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], workers: int = 0
) -> Generator[Result, None, None]:
    """Results in order, with only a few in memory at once. Without `workers`, on every core."""
    workers = workers or usable_cores()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        submitted = (pool.submit(function, *task) for task in tasks)
        running = deque(itertools.islice(submitted, 4 * workers))
        while running:
            running.extend(itertools.islice(submitted, 1))
            yield running.popleft().result()
    except BaseException as error:
        for worker in list(pool._processes.values()):
            worker.terminate()  # or Ctrl-C would wait for every task that is under way
        if isinstance(error, BrokenProcessPool):
            raise ParalimrError("a worker process was killed, perhaps for lack of memory") from None
        raise
    finally:
        pool.shutdown(cancel_futures=True)
