"""Windows that are almost of a class, which the network must tell from the real ones.

A stage whose classes are far apart learns little of each: 16QAM is merely the one with many levels.
When 64QAM comes, a few exemplars cannot teach what makes 16QAM exactly that. Telling each class
from its own near misses does, while all of its windows are still at hand.
"""

import torch
from torch import Tensor

from paralimr_training.network.scaling import scale_to_rms

GAINS = 0.15, 0.5
"""Of the added window. Less is lost in the noise, and more is too easy to teach anything."""


def near_misses(windows: Tensor, others: Tensor) -> Tensor:
    """Each unit-power window with a weaker one of its class added, which blurs its symbols."""
    least, most = GAINS
    gains = least * (most / least) ** torch.rand(len(windows), 1, 1, device=windows.device)
    return scale_to_rms(windows + gains * others)
