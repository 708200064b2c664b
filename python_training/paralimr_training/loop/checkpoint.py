"""A stage in progress: the network and optimiser at the end of an epoch."""

from pathlib import Path

import torch
from torch import nn

from paralimr_training.state.tensor_file import (
    read_tensors,
    under_prefix,
    with_prefix,
    write_tensors,
)


def save(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer, epochs: int) -> None:
    tensors = with_prefix("network", network.state_dict())
    for name, parameter in network.named_parameters():
        tensors |= with_prefix(f"optimizer.{name}", optimizer.state.get(parameter, {}))
    write_tensors(path, tensors, {"epochs": epochs})


def restore(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Load the checkpoint, if there is one, and return the number of epochs done."""
    if not path.exists():
        return 0
    tensors, header = read_tensors(path)
    network.load_state_dict(under_prefix("network", tensors))
    for name, parameter in network.named_parameters():
        for key, saved in under_prefix(f"optimizer.{name}", tensors).items():
            # Fused optimisers walk raw memory, so moments need their parameter's own layout.
            moment = torch.empty_like(parameter).copy_(saved) if saved.ndim else saved
            optimizer.state[parameter][key] = moment.to(parameter.device)
    return int(header["epochs"])
