"""Changes to a window that cannot change its class."""

import math
import re

import torch
from torch import Tensor

from paralimr.labels import class_key

_MIRRORABLE = re.compile(
    r"(\d+|M|B|Q|OQ|PI4DQ)(PSK|APSK|QAM|ASK|PAM)|(\d+|M|G|CP)FSK|G?MSK|OOK|CW|OFDM|CHIRP"
    r"|AM|DSB|AMDSB(WC|SC)?|(WB|NB)?FM|NOISE|UNKNOWN"
)


def is_mirrorable(name: str) -> bool:
    """Whether conjugation and time reversal are known to keep this class.

    They swap upper with lower sideband, for one, so an unfamiliar name gets neither.
    """
    return bool(_MIRRORABLE.fullmatch(class_key(name)))


def apply_symmetries(windows: Tensor, mirrorable: Tensor) -> Tensor:
    """Turn each window by a random phase. Conjugate and reverse half of the mirrorable ones."""
    turn, conjugate, reverse = torch.rand(3, len(windows), 1, device=windows.device)
    allowed = mirrorable[:, None]
    windows = torch.where((allowed & (reverse < 0.5))[:, None], windows.flip(2), windows)
    i, q = windows.unbind(1)
    q = torch.where(allowed & (conjugate < 0.5), -q, q)
    cos, sin = torch.cos(2 * math.pi * turn), torch.sin(2 * math.pi * turn)
    return torch.stack([i * cos - q * sin, i * sin + q * cos], dim=1)


def rolled(windows: Tensor) -> Tensor:
    """Three in four are shifted round. The seam spoils one symbol, and the rest look new."""
    count, _, length = windows.shape
    shifts = torch.randint(length, (count, 1), device=windows.device)
    shifts *= torch.rand(count, 1, device=windows.device) < 0.75
    sources = (torch.arange(length, device=windows.device) + shifts) % length
    return windows.gather(2, sources[:, None].expand_as(windows))
