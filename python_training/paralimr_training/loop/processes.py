"""The processes that torchrun starts for one run. Without torchrun there is only this one."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from paralimr import ParalimrError
from paralimr.engines import resolve_device

PATIENCE = timedelta(hours=2)
"""The others wait while the leader scores and exports a stage."""

Value = TypeVar("Value")


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def selected(device_name: str) -> torch.device:
    """Made the current one, which is where CUDA graphs are recorded."""
    device = torch.device(resolve_device(device_name))
    if device.type == "cuda":
        torch.cuda.set_device(device)
    return device


@contextmanager
def joined(device_name: str) -> Iterator[torch.device]:
    """Yield this process's device: under torchrun, its own one of the machine's GPUs."""
    device = selected(device_name)
    is_shared = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "RANK" in os.environ
    if is_shared and device.type == "cuda" and ":" not in device_name:
        device = selected(f"cuda:{os.environ.get('LOCAL_RANK', 0)}")
    if not is_shared:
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
        raise ParalimrError("this process has other data or settings than the first")


def in_step(module: nn.Module) -> nn.Module:
    """Wrapped so that every process starts from the same weights, and gets the mean gradient."""
    if size() == 1:
        return module
    # Not every method uses the decoder. Batch norm statistics are averaged after each epoch.
    return DistributedDataParallel(module, broadcast_buffers=False, find_unused_parameters=True)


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
