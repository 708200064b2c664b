"""A carrier's sidebands that are too faint to stand out of the spectrum.

They mirror each other in phase, as noise does not, so they add up over their whole width.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr.front_end.band import Band
from paralimr.front_end.spectrum import Spectrum

REACH = 12
"""How many times wider than the band measured so far to look."""
CARRIER_BINS = 24
MIN_SIGNIFICANCE = 5.0
MIN_POWER = 0.008
"""Of the carrier's. A bare carrier's own edges and phase noise come to less."""


class Sidebands(NamedTuple):
    width: float
    vary_amplitude: bool


def find_sidebands(
    spectrum: Spectrum, carrier: float, width: float, room: Band
) -> Sidebands | None:
    span = min(REACH * width, 2 * (carrier - room.low), 2 * (room.high - carrier), 1.0)
    if span < 2 * width:
        return None
    whole, own = (
        spectrum.cut(carrier, span, [Band.around(carrier, kept)], kept / 4 * (kept < span))
        for kept in (span, min(span / 4, CARRIER_BINS / len(spectrum)))
    )
    bins = fft.fft((whole.samples - own.samples) * own.samples.conj()).astype(np.complex128)
    half = len(bins) // 2
    pairs = bins[1:half] * bins[:-half:-1]  # positive for AM, negative for FM
    sums = np.abs(np.cumsum(pairs.real))
    # Chance is judged from the other half of each product, which sidebands leave empty.
    chance = np.sqrt(np.cumsum(np.square(pairs.imag)))
    enough = np.arange(half - 1) >= CARRIER_BINS
    significance = enough * sums / (chance + 1e-300)
    if not enough.any() or significance.max() < MIN_SIGNIFICANCE:
        return None
    # Out to where they stop adding more than chance would.
    total = sums[np.argmax(sums - 3 * chance)]
    if 2 * total < MIN_POWER * len(bins) * np.sum(np.abs(own.samples.astype(np.complex128)) ** 4):
        return None
    count = 1 + int(np.argmax(sums >= 0.9 * total))
    return Sidebands(2 * count / len(bins) * whole.rate, pairs.real[:count].sum() > 0)
