"""Tensors and a JSON header in one safetensors file, written whole and checked when read."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from paralimr import ParalimrError
from paralimr.atomic import write_bytes
from paralimr.errors import first_line


def write_tensors(path: Path, tensors: dict[str, Tensor], header: dict[str, Any]) -> None:
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    content = json.dumps({"header": header, "sha256": digest(plain, header)})
    write_bytes(path, safetensors.torch.save(plain, {"paralimr": content}))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            content = json.loads(file.metadata()["paralimr"])
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        if content["sha256"] != digest(tensors, content["header"]):
            raise ValueError("its checksum does not match")
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise ParalimrError(f"{path} is damaged: {first_line(error)}") from None
    return tensors, content["header"]


def with_prefix(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def under_prefix(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}."
    return {name[len(start) :]: value for name, value in tensors.items() if name.startswith(start)}


def digest(tensors: dict[str, Tensor], header: dict[str, Any]) -> str:
    sha256 = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        sha256.update(f"{name} {list(tensor.shape)}".encode())
        sha256.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return sha256.hexdigest()
