"""A plain receiver for PSK and QAM, good enough to draw the constellation."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from paralimr.dsp.spectrum import power_of, tone
from paralimr.measurement.lines import Lines
from paralimr.thresholds import LINE_ODDS

PHASES, UPSAMPLING = 16, 8
"""Timings that are tried within a symbol, and how finely the samples are interpolated for that."""
ROLL_OFF = 0.35
"""The commonest. The equaliser takes up the difference."""
SYMMETRIES = (2, 4, 8, 12)
"""The power of a constellation that leaves a carrier: of BPSK, QPSK and QAM, 8PSK, and 16APSK."""
TRACKED_SYMBOLS = 101
EQUALISER_REACH, EQUALISER_ROUNDS = 3, 10
MIN_EQUALISED_SYMBOLS = 600
"""On fewer, its own error is more than what it mends."""


def symbols_of(burst: np.ndarray, rate: float, is_offset: bool) -> np.ndarray:
    """Of unit power. `rate` is the symbol rate in cycles a sample."""
    beyond = (np.abs(fft.fftfreq(len(burst))) / rate - (1 - ROLL_OFF) / 2) / ROLL_OFF
    bins = fft.fft(burst) * np.cos(np.pi / 2 * beyond.clip(0, 1))
    fine = fft.ifft(np.insert(bins, len(bins) // 2, np.zeros((UPSAMPLING - 1) * len(bins))))
    times = (np.arange(int(len(burst) * rate) - 1)[:, None] + np.arange(PHASES) / PHASES) / rate
    timed = fine[(times * UPSAMPLING).round().astype(int)] / np.sqrt(power_of(fine).mean())
    if is_offset:  # Q's symbols lie half a symbol after I's
        level = _without_carrier(timed.ravel(), (4,), PHASES).reshape(-1, PHASES)
        timed = level.real[:-1] + 1j * level.imag.ravel()[PHASES // 2 : -PHASES // 2].reshape(
            -1, PHASES
        )
    symbols = timed[:, power_of(timed).mean(axis=0).argmax()]
    symbols = symbols if is_offset else _without_carrier(_equalised(symbols), SYMMETRIES, 1)
    return symbols / np.sqrt(power_of(symbols).mean())


def _equalised(symbols: np.ndarray) -> np.ndarray:
    """By least squares towards a constant modulus, which needs no carrier."""
    if len(symbols) < MIN_EQUALISED_SYMBOLS:
        return symbols
    rows = sliding_window_view(np.pad(symbols, EQUALISER_REACH), 2 * EQUALISER_REACH + 1)
    projection, output = np.linalg.pinv(rows), symbols
    for _ in range(EQUALISER_ROUNDS):
        output = rows @ (projection @ np.exp(1j * np.angle(output)))
    return output


def _without_carrier(samples: np.ndarray, symmetries: tuple[int, ...], steps: int) -> np.ndarray:
    """With `steps` samples to a symbol. They stay as they are if no power shows a carrier."""
    # Failing a sure line, as in a short burst of QAM, the fourth power's highest is the best bet.
    for power, odds in [*((each, LINE_ODDS) for each in symmetries), (4, 1.0)]:
        raised = power_of(samples) * np.exp(1j * power * np.angle(samples))
        reach = min(0.45, power / 16) / steps
        if (turn := Lines([raised]).highest_between(-reach, reach, odds)) is not None:
            window = np.hanning(min(TRACKED_SYMBOLS * steps, len(raised)))
            rest = np.convolve(raised * tone(-turn, len(raised)), window, "same")
            # A square constellation's fourth power is negative.
            phase = np.unwrap(np.angle(-rest if power == 4 else rest))
            return samples * tone(-turn / power, len(samples)) * np.exp(-1j * phase / power)
    return samples
