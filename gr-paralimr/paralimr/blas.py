"""Keeping BLAS to one thread while a listener works.

Its matrices are tiny, and BLAS's other threads spin on after each product, which can take as much
processor time again as all the real work.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController


@contextmanager
def _in_control() -> Iterator[None]:
    """threadpoolctl heeds only the thread that first set a limit, and a block works on another."""
    OpenBLASController.clear_controlling_thread(force=True)
    yield
    OpenBLASController.clear_controlling_thread()


class OneBlasThread:
    """The setting is the whole process's, so the last to leave puts it back."""

    _lock, _inside = threading.Lock(), 0
    _limit: Any = None

    @cached_property
    def _libraries(self) -> Any:
        """Found at first use, when SciPy has loaded its own."""
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not OneBlasThread._inside:
                with _in_control():
                    OneBlasThread._limit = self._libraries.limit(limits=1)
            OneBlasThread._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            OneBlasThread._inside -= 1
            if not OneBlasThread._inside:
                with _in_control():
                    OneBlasThread._limit.restore_original_limits()
