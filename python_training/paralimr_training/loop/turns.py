"""Several runs in one process, which take turns to feed one GPU.

A small network leaves most of a GPU idle, and only one process's streams run side by side. Each
run has a thread, a stream and random numbers of its own. One thread works at a time, so each
run's result is what it would have been alone.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

_own = threading.local()


class _Seat:
    def __init__(self, queue: "deque[_Seat]", device: torch.device) -> None:
        self.queue, self.may_go, self._device = queue, threading.Semaphore(0), device
        self._random = torch.get_rng_state()
        self._generator = torch.Generator(device)

    def wait(self) -> None:
        self.may_go.acquire()
        torch.set_rng_state(self._random)
        if self._device.type == "cuda":
            torch.cuda.default_generators[self._device.index].graphsafe_set_state(self._generator)

    def hand_on(self) -> None:
        self._random = torch.get_rng_state()
        if self.queue:
            self.queue.popleft().may_go.release()


def pass_turn() -> None:
    """Outside `in_turns`, this does nothing."""
    if seat := getattr(_own, "seat", None):
        seat.queue.append(seat)
        seat.hand_on()
        seat.wait()


def in_turns(calls: Sequence[Callable[[], object]], device: torch.device) -> None:
    def seated(seat: _Seat, call: Callable[[], object]) -> None:
        _own.seat = seat
        try:
            seat.wait()
            if device.type == "cuda":
                torch.cuda.set_device(device)
                torch.cuda.set_stream(torch.cuda.Stream(device, priority=-1))
            call()
        finally:
            seat.hand_on()

    queue = deque[_Seat]()
    seats = [_Seat(queue, device) for _ in calls]
    queue += seats
    queue.popleft().may_go.release()
    with ThreadPoolExecutor(len(calls)) as threads:
        list(threads.map(seated, seats, calls))
