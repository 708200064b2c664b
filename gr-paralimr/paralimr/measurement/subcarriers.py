"""OFDM's spacing and symbol rate, in cycles a sample, from its cyclic prefix."""

import numpy as np

from paralimr import thresholds
from paralimr.dsp.spectrum import vertex
from paralimr.dsp.statistics import autocorrelation
from paralimr.measurement.lines import Lines


def spacing_and_rate(samples: np.ndarray, samples_per_cycle: float) -> tuple[float, float] | None:
    """Pilots and preambles repeat too. But a prefix repeats once in each symbol, and is just as
    long as the symbol is longer than the delay."""
    likeness = autocorrelation(samples, thresholds.PILOT_CLIP * samples_per_cycle)
    nearest = int(thresholds.SHORTEST_SYMBOL_CYCLES * samples_per_cycle)
    shares = likeness[: len(samples) // thresholds.MIN_OFDM_SYMBOLS] / (likeness[0] + 1e-30)
    for _ in range(thresholds.TRIED_DELAYS if len(shares) > nearest else 0):
        lag = nearest + int(shares[nearest:].argmax())
        repeats = samples[lag:] * samples[:-lag].conj()
        low, high = (1 / lag / (1 + share) for share in thresholds.PREFIX_SHARES[::-1])
        if rate := Lines([repeats - repeats.mean()]).highest_between(low, high):
            least, most = thresholds.PREFIX_SHARE_RATIOS
            twice = likeness[2 * lag - nearest // 4 : 2 * lag + nearest // 4]
            is_comb = twice.max() > thresholds.COMB_RATIO * likeness[lag]
            # LTE's pilots repeat after a third of a symbol, and less after two thirds.
            is_comb |= likeness[(lag - nearest // 2) // 2 :][: nearest // 2].max() > likeness[lag]
            if least < shares[lag] / (1 - rate * lag) < most and not is_comb:
                return 1 / (lag + vertex(*likeness[lag - 1 : lag + 2].tolist())), rate
        shares[lag - nearest // 2 : lag + nearest // 2] = 0
    return None
