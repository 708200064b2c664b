"""The shapes that a network can take."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Architecture:
    window: int
    widths: tuple[int, ...]
    """Channels in each stage. Every stage after the first halves the length."""
    blocks: int
    """Residual blocks in each stage."""
    scaling: Literal["peak", "rms"]
    stem_kernel: int = 3
    stem_stride: int = 1
    filters: int = 0
    """If given, the stem is a bank of this many complex filters."""
    spectral_widths: tuple[int, ...] = ()
    """If given, the encoder sees the views of a tuned signal, with a second trunk for spectra."""
    own_encoder: str = ""
    """If given, the user's class, as package.module:Class, takes the place of all the above."""
    near_misses: bool = False
    """Whether it has a second head, for each class's near misses."""

    @property
    def stride(self) -> int:
        return self.stem_stride * 2 ** max(0, len(self.widths) - 1)


def resnet(window: int, blocks: int, scaling: Literal["peak", "rms"]) -> Architecture:
    """The paper's Table 1 for short windows and Table 2 for long ones."""
    widths = (16, 32, 64) if window < 512 else (16, 32, 64, 128)
    return Architecture(window=window, widths=widths, blocks=blocks, scaling=scaling)


def invariant(window: int, blocks: int) -> Architecture:
    """For raw windows at several samples a symbol, as RadioML's are."""
    return Architecture(
        window=window,
        widths=(32, 48) if window < 512 else (32, 48, 64),
        blocks=blocks,
        scaling="rms",
        stem_kernel=24,
        stem_stride=4,
        filters=8,
    )


def spectral(window: int) -> Architecture:
    """For tuned signals, whose symbol rate and leftover carrier offset vary."""
    return Architecture(
        window=window,
        widths=(24, 32, 48, 64, 96),
        blocks=1,
        scaling="rms",
        stem_kernel=6,
        stem_stride=2,
        spectral_widths=(24, 32, 48, 64, 64),
    )


def own(window: int, encoder: str, scaling: Literal["peak", "rms"]) -> Architecture:
    return Architecture(window=window, widths=(), blocks=0, scaling=scaling, own_encoder=encoder)
