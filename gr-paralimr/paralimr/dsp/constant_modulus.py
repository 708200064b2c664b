"""Undoing echoes without knowing the signal, by making its envelope as steady as a filter can."""

import numpy as np
from scipy import fft, linalg

from paralimr.dsp.spectrum import power_of

TAPS, ROUNDS = 65, 8
"""Twenty cycles of a tuned signal. Nearly all that can be gained is, in this many rounds."""
LOADING = 1e-3
"""Of the power. It keeps the filter from raising the noise beside the signal."""
STEP = 2
"""Only half of an echo shows in the envelope; the rest is in the phase. So each step is doubled."""


def with_steady_envelope(samples: np.ndarray) -> np.ndarray:
    """The least-squares constant modulus algorithm. The samples are taken to wrap round."""
    bins, output = fft.fft(samples), samples
    likeness = fft.ifft(power_of(bins))[:TAPS].astype(np.complex128)
    likeness[0] = likeness[0] * (1 + LOADING) + 1e-30
    factors = linalg.lu_factor(linalg.toeplitz(likeness), check_finite=False)
    taps, lags = np.zeros(len(samples), np.complex64), np.arange(TAPS) - TAPS // 2
    for _ in range(ROUNDS):
        levels = np.abs(output) + np.float32(1e-15)
        wanted = output * (1 + STEP * (levels.mean() / levels - 1))
        shared = fft.ifft(fft.fft(wanted) * bins.conj())[lags]
        taps[lags] = linalg.lu_solve(factors, shared, check_finite=False)
        output = fft.ifft(fft.fft(taps) * bins)
    return output
