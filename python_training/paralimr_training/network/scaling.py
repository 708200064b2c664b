"""Taking the gain out of a window."""

from torch import Tensor

_TINY = 1e-30


def scale_to_peak(windows: Tensor) -> Tensor:
    return windows / windows.abs().amax(dim=(1, 2), keepdim=True).clamp_min(_TINY)


def scale_to_rms(windows: Tensor) -> Tensor:
    """Unit mean power, not counting the zeros that pad a short burst."""
    scaled = scale_to_peak(windows)  # first, so that no gain overflows the squares
    power = (scaled * scaled).sum(dim=1, keepdim=True)
    filled = (power > 0).float().sum(dim=2, keepdim=True)
    return scaled * (filled / power.sum(dim=2, keepdim=True).clamp_min(1e-3)).sqrt()


SCALINGS = {"peak": scale_to_peak, "rms": scale_to_rms}
