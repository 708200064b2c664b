"""A fresh window at a low SNR, made from a cleaner one of its class and new noise.

A few hundred exemplars hold few noisy windows, and a network soon learns their noise by heart.
"""

import torch
from torch import Tensor

SEGMENT = 32
WINDOWS_MEASURED = 200


def noise_share(windows: Tensor) -> Tensor:
    """How much of the power of unit-power [count, 2, window] is a white floor.

    An SNR label cannot say: RadioML's are off by up to 20 dB, differently in each class.
    """
    chosen, size = windows[:WINDOWS_MEASURED], min(SEGMENT, windows.shape[2])
    segments = torch.complex(chosen[:, 0], chosen[:, 1]).unfold(1, size, size // 2)
    tapered = segments * torch.hann_window(size, device=windows.device)
    spectrum = torch.fft.fft(tapered).abs().square().mean(dim=(0, 1))
    return (spectrum.quantile(0.4) / spectrum.mean().clamp_min(1e-30)).clamp(max=1)


def renoised(windows: Tensor, shares: Tensor, wanted_shares: Tensor) -> Tensor:
    """Add white noise to unit-power windows, raising its share of each from `shares`."""
    kept = ((1 - wanted_shares + 1e-3) / (1 - shares + 1e-3)).clamp(max=1)[:, None, None]
    return kept.sqrt() * windows + ((1 - kept) / 2).sqrt() * torch.randn_like(windows)
