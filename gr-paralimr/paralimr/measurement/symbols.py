"""A plain blind receiver for PSK and QAM. Rates are in cycles a sample."""

from statistics import median

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from paralimr.dsp.spectrum import power_of, tone
from paralimr.dsp.statistics import kurtosis
from paralimr.measurement.lines import Lines
from paralimr.thresholds import LINE_ODDS

OFFSET_PHASES, UPSAMPLING = 16, 4
"""Timings that are tried within an offset symbol, and how finely samples are interpolated."""
ROLL_OFF = 0.35
"""The commonest. The equaliser takes up the difference."""
SYMMETRIES = (2, 4, 8, 12)
"""The power of a constellation that leaves a carrier: of BPSK, QPSK and QAM, 8PSK, and 16APSK."""
BLOCK_SYMBOLS, TRACKED_BLOCKS = 16, 9
DRIFT_SYMBOLS, MIN_DRIFT_STRETCHES, DRIFT_GAIN = 200, 4, 1.5
"""Drift is taken out if that raises the carrier's line by this power ratio."""
EQUALISER_TAPS, EQUALISER_ROUNDS = 17, 4
"""Half a symbol apart."""
MIN_EQUALISED_SYMBOLS = 400
"""On fewer, its own error is more than what it mends."""
LOADING = 1e-3
"""Of the power. It keeps the equaliser from raising what the matched filter has removed."""


def symbols_of(burst: np.ndarray, rate: float, is_offset: bool) -> np.ndarray:
    """Of unit power, with the carrier removed if any power of them shows one."""
    if not is_offset:
        return _without_any_carrier(without_drift(equalised(timed(burst, rate)), 4), SYMMETRIES, 1)
    level = _without_any_carrier(timed(burst, rate, OFFSET_PHASES), (4,), OFFSET_PHASES)
    half = OFFSET_PHASES // 2  # Q's symbols lie so much after I's
    aligned = (level.real[: -2 * half] + 1j * level.imag[half:-half]).reshape(-1, OFFSET_PHASES)
    return unit_power(aligned[:, power_of(aligned).mean(axis=0).argmax()])


def unit_power(samples: np.ndarray) -> np.ndarray:
    return samples * np.float32((float(power_of(samples).mean()) + 1e-30) ** -0.5)


def matched_filter(size: int, rate: float) -> np.ndarray:
    """The gain of each bin of a transform."""
    beyond = (np.abs(fft.fftfreq(size).astype(np.float32)) / rate - (1 - ROLL_OFF) / 2) / ROLL_OFF
    return np.cos(np.float32(np.pi / 2) * beyond.clip(0, 1))


def timed(burst: np.ndarray, rate: float, phases: int = 2) -> np.ndarray:
    """Filtered, and sampled `phases` times in each symbol, the first of them at its peak."""
    size = fft.next_fast_len(len(burst))
    bins = fft.fft(burst, size) * matched_filter(size, rate)
    padding = np.zeros((UPSAMPLING - 1) * size, np.complex64)
    fine = fft.ifft(np.concatenate([bins[: size // 2], padding, bins[size // 2 :]]))
    clock = (power_of(fine[::UPSAMPLING]) * tone(-rate, size)).sum()
    first = -np.angle(clock) / (2 * np.pi) % 1
    count = int(len(burst) * rate) - 2
    places = (first + np.arange(count * phases) / phases) * (UPSAMPLING / rate)
    before = places.astype(int)
    earlier = fine[before]
    return unit_power(earlier + (fine[before + 1] - earlier) * (places - before).astype("f"))


def equalised(halves: np.ndarray) -> np.ndarray:
    """From two samples a symbol to one, by Shalvi and Weinstein's method. It needs no carrier."""
    symbols = unit_power(halves[::2])
    if len(symbols) < MIN_EQUALISED_SYMBOLS:
        return symbols
    rows = sliding_window_view(np.pad(halves, EQUALISER_TAPS // 2), EQUALISER_TAPS)[::2].copy()
    across = rows.conj().T
    inverse = np.linalg.inv(across @ rows + LOADING * len(rows) * np.eye(EQUALISER_TAPS))
    output = symbols
    for _ in range(EQUALISER_ROUNDS):
        taps = inverse @ np.einsum("tn,n->t", across, output * (2 - power_of(output)))
        output = unit_power(np.einsum("nt,t->n", rows, taps.astype(np.complex64)))
    return min(symbols, output, key=kurtosis)  # it diverges on what fades or pauses


def raised(samples: np.ndarray, power: int) -> np.ndarray:
    """The phase times `power`. QAM's corners count for most, as they show its carrier best."""
    magnitudes = np.abs(samples) + np.float32(1e-15)
    return (samples / magnitudes) ** power * magnitudes.clip(max=1.6) ** 4


def without_drift(symbols: np.ndarray, power: int) -> np.ndarray:
    """Where the line in that power moves steadily from one stretch to the next."""
    length = min(DRIFT_SYMBOLS, len(symbols) // MIN_DRIFT_STRETCHES)
    own = raised(symbols, power)
    rows = own[: len(own) // length * length].reshape(-1, length)
    turns = fft.fftfreq(8 * length)[power_of(fft.fft(rows, 8 * length)).argmax(axis=1)]
    apart = len(turns) // 2
    slope = median((turns[apart:] - turns[:-apart]).tolist()) / (apart * length)
    radians = np.pi * slope * np.square(np.arange(len(own)) - len(own) / 2)
    both = np.array([own, own * np.exp(-1j * radians).astype(np.complex64)])
    before, after = power_of(fft.fft(both, fft.next_fast_len(2 * len(own)))).max(axis=1)
    if after < DRIFT_GAIN * before:
        return symbols
    return symbols * np.exp(-1j * radians / power).astype(np.complex64)


def without_carrier(samples: np.ndarray, power: int, turn: float, block: int) -> np.ndarray:
    """`turn` is the frequency of the line in that power. Its phase is followed block by block."""
    starts = np.arange(0, len(samples), block)
    sums = np.add.reduceat(raised(samples, power) * tone(-turn, len(samples)), starts)
    smooth = np.convolve(sums, np.hanning(TRACKED_BLOCKS))[TRACKED_BLOCKS // 2 :][: len(sums)]
    # A square constellation's fourth power is negative.
    phases = np.unwrap(np.angle(-smooth if power == 4 else smooth)) / power
    places = np.arange(len(samples))
    phases = np.interp(places, starts + block / 2, phases) + 2 * np.pi * turn / power * places
    return samples * np.exp(-1j * phases).astype(np.complex64)


def _without_any_carrier(
    samples: np.ndarray, symmetries: tuple[int, ...], steps: int
) -> np.ndarray:
    """With `steps` samples to a symbol."""
    # Failing a sure line, as in a short burst of QAM, the fourth power's highest is the best bet.
    for power, odds in [*((each, LINE_ODDS) for each in symmetries), (4, 1.0)]:
        reach = min(0.45, power / 16) / steps
        lines = Lines([raised(samples, power)])
        if (turn := lines.highest_between(-reach, reach, odds)) is not None:
            return without_carrier(samples, power, turn, BLOCK_SYMBOLS * steps)
    return samples
