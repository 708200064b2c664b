"""The processes that torchrun starts for one run. Without torchrun the team is this process."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed

from paralimr import ParalimrError
from paralimr.engines import resolve_device

PATIENCE = timedelta(hours=2)
"""The others wait while the leader scores and exports a stage."""

Value = TypeVar("Value")


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


@contextmanager
def joined(device_name: str) -> Iterator[torch.device]:
    """Yield this process's device: under torchrun, its own one of the machine's GPUs."""
    device = torch.device(resolve_device(device_name))
    is_team = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ
    if device.type == "cuda":
        if is_team and ":" not in device_name:
            device = torch.device(resolve_device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}"))
        torch.cuda.set_device(device)
    if not is_team:
        yield device
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def from_leader(value: Value) -> Value:
    values = [value]
    if size() > 1:
        distributed.broadcast_object_list(values)
    return values[0]


def require_agreement(settings: object) -> None:
    if settings != from_leader(settings):
        raise ParalimrError("this process has other data or settings than the first of its team")


@torch.no_grad()
def average(tensors: Iterable[Tensor]) -> None:
    """In place, with one exchange for all of them."""
    if size() > 1:
        floats = [tensor for tensor in tensors if tensor.is_floating_point()]
        whole = torch.cat([tensor.flatten() for tensor in floats])
        distributed.all_reduce(whole)
        parts = (whole / size()).split([tensor.numel() for tensor in floats])
        for tensor, part in zip(floats, parts, strict=True):
            tensor.copy_(part.view(tensor.shape))
