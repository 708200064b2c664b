"""A carrier's sidebands that are too faint to stand out of the spectrum.

They mirror each other in phase, as noise does not, so they add up over their whole width.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.dsp.band import Band
from paralimr.dsp.spectrum import Spectrum


class Sidebands(NamedTuple):
    width: float
    vary_amplitude: bool


def find_sidebands(
    spectrum: Spectrum, carrier: float, width: float, room: Band
) -> Sidebands | None:
    span = min(
        thresholds.SIDEBAND_REACH * width, 2 * (carrier - room.low), 2 * (room.high - carrier), 1.0
    )
    if span < 2 * width:
        return None
    whole, own = (
        spectrum.cut(carrier, span, [Band.around(carrier, kept)], kept / 4 * (kept < span))
        for kept in (span, min(span / 4, thresholds.CARRIER_BINS / len(spectrum)))
    )
    bins = fft.fft((whole.samples - own.samples) * own.samples.conj()).astype(np.complex128)
    half = len(bins) // 2
    pairs = bins[1:half] * bins[:-half:-1]  # positive for AM, negative for FM
    sums = np.abs(np.cumsum(pairs.real))
    # Chance is judged from the other half of each product, which sidebands leave empty.
    chance = np.sqrt(np.cumsum(np.square(pairs.imag)))
    enough = np.arange(half - 1) >= thresholds.CARRIER_BINS
    significance = enough * sums / (chance + 1e-300)
    if not enough.any() or significance.max() < thresholds.SIDEBAND_DEVIATIONS:
        return None
    # Out to where they stop adding more than chance would.
    total = sums[np.argmax(sums - thresholds.SIDEBAND_EDGE_DEVIATIONS * chance)]
    if 2 * total < thresholds.MIN_SIDEBAND_SHARE * len(bins) * np.sum(
        np.abs(own.samples.astype(np.complex128)) ** 4
    ):
        return None
    count = 1 + int(np.argmax(sums >= thresholds.SIDEBAND_WIDTH_SHARE * total))
    return Sidebands(2 * count / len(bins) * whole.rate, pairs.real[:count].sum() > 0)
