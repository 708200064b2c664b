"""Segment substitution (section 4.1), on batches of [count, 2, window]."""

import torch
from torch import Tensor


def substitute_discrete(windows: Tensor, donors: Tensor, positions: Tensor) -> Tensor:
    """Take the donor's samples at `positions` [count, L]."""
    chosen = torch.zeros_like(windows[:, 0], dtype=torch.bool).scatter_(1, positions, True)
    return torch.where(chosen[:, None], donors, windows)


def substitute_continuous(
    windows: Tensor, donors: Tensor, starts: Tensor, donor_starts: Tensor, length: int
) -> Tensor:
    """Put the donor's `length` samples from `donor_starts` at `starts`."""
    window = windows.shape[2]
    inside = torch.arange(window, device=windows.device) - starts[:, None]
    sources = (donor_starts[:, None] + inside).clamp(0, window - 1)
    moved = donors.gather(2, sources[:, None].expand_as(donors))
    return torch.where(((inside >= 0) & (inside < length))[:, None], moved, windows)


def substitute(windows: Tensor, donors: Tensor, kind: str, ratio: float, share: float) -> Tensor:
    """Replace `ratio` of the samples, at random places, in a random `share` of the windows."""
    count, _, window = windows.shape
    length, device = round(ratio * window), windows.device
    if kind == "discrete":
        positions = torch.rand(count, window, device=device).topk(length, sorted=False).indices
        altered = substitute_discrete(windows, donors, positions)
    else:
        starts, donor_starts = torch.randint(window - length + 1, (2, count), device=device)
        altered = substitute_continuous(windows, donors, starts, donor_starts, length)
    # Zeros pad a short burst. They are not signal, so they are neither given nor replaced.
    both_filled = windows.any(dim=1, keepdim=True) & altered.any(dim=1, keepdim=True)
    chosen = torch.rand(count, 1, 1, device=device) < share
    return torch.where(chosen & both_filled, altered, windows)
