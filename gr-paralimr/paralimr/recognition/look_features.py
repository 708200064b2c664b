"""What thousands of symbols show and one window does not: lines, repeats and a constellation.

The toolkit trains the look network on the output of this same code.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from paralimr import thresholds
from paralimr.dsp.constant_modulus import with_steady_envelope
from paralimr.dsp.spectrum import power_of
from paralimr.dsp.statistics import autocorrelation, kurtosis
from paralimr.measurement import symbol_rate, symbols
from paralimr.recognition.tuning import Look

MAX_SAMPLES, MAX_RECEIVED_SAMPLES, MIN_SAMPLES = 1 << 17, 1 << 14, 128
CELLS, POOLED_BINS = 32, 8
"""A spectrum is told in this many parts. A line that drifts shows in the sum of this many bins."""
LAG_EDGES = np.unique(np.geomspace(4, 1 << 14, 25).astype(int))
SYMMETRIES = (2, 4, 8, 12, 16)
LATTICE_CYCLES, LATTICE_RANGE, LATTICE_BINS = 48, 8.0, 256
"""Values within this range, at unit power, are sought on grids of up to this many steps in it."""
CARRIER_BLOCK_SYMBOLS = 64
"""Dense QAM's carrier takes several hundred symbols to tell to a degree."""
ECHO_SAMPLES = 1024, 4096
"""Echoes are undone in no fewer samples than the first, and in a burst's middle so many."""
ECHO_POWERS = (2, 4, 8)
CONSTELLATION_FEATURES = 2 + len(SYMMETRIES) + 3 * LATTICE_CYCLES + 24
TONE_BINS = 32
SPECTRA = slice(6, 6 + 3 * 8 * CELLS)
TONES = slice(_first := SPECTRA.stop + 2 * (len(LAG_EDGES) - 1) + 3 * 25, _first + 6 * TONE_BINS)
"""Where the features lie that run along frequency."""
FEATURES = TONES.stop + CONSTELLATION_FEATURES + len(ECHO_POWERS) + 1
"""An even number, as engines take them in two rows."""


def features_of(look: Look) -> np.ndarray:
    bursts = [look.tuned[start:stop] for start, stop in look.tuned_bursts]
    on = np.concatenate(bursts)[:MAX_SAMPLES]
    raw = symbols.unit_power(np.pad(on, (0, max(0, MIN_SAMPLES - len(on)))))
    size = CELLS * fft.next_fast_len(-(-len(raw) // CELLS))
    bins = fft.fft(raw, size)
    matched = bins * symbols.matched_filter(size, thresholds.OCCUPANCY)
    filtered = symbols.unit_power(fft.ifft(matched)[: len(raw)])
    longest = max(bursts, key=len)
    direct = _without_echoes(longest) if len(longest) >= ECHO_SAMPLES[0] else raw
    snr_db = thresholds.MAX_SNR_DB if look.snr_db is None else look.snr_db
    sizes = np.log([len(raw), len(longest), len(look.tuned)])
    envelope, frequencies = _envelope(raw), _frequencies(raw)
    parts = (
        [*sizes, np.tanh(snr_db / 20), look.is_line, look.has_amplitude_sidebands],
        _spectra(bins, raw, filtered),
        _repeats(filtered),
        envelope,
        _envelope(filtered),
        envelope if direct is raw else _envelope(direct),
        frequencies,
        frequencies if direct is raw else _frequencies(direct),
        np.log1p(_carrier_lines(direct, ECHO_POWERS)[0]),
        _constellation(longest[:MAX_RECEIVED_SAMPLES], look.band.width / look.rate),
        [0],
    )
    return np.nan_to_num(np.concatenate(parts), posinf=0, neginf=0).astype(np.float32)


def _without_echoes(burst: np.ndarray) -> np.ndarray:
    count = min(ECHO_SAMPLES[1], 1 << len(burst).bit_length() - 1)
    middle = symbols.unit_power(burst[(len(burst) - count) // 2 :][:count])
    if kurtosis(middle) < thresholds.STEADY_ENVELOPE_KURTOSIS:
        return middle
    return symbols.unit_power(with_steady_envelope(middle))


def _carrier_lines(samples: np.ndarray, powers: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """For the samples' phase times each power: how high its best line stands, and where."""
    size = fft.next_fast_len(2 * len(samples))
    spectra = power_of(fft.fft([symbols.raised(samples, power) for power in powers], size))
    heights = spectra.max(axis=1) / (spectra.mean(axis=1) + 1e-30)
    return heights, fft.fftfreq(size)[spectra.argmax(axis=1)]


def _spectra(bins: np.ndarray, raw: np.ndarray, filtered: np.ndarray) -> np.ndarray:
    """Powers of a signal show its carrier, and products with its own past its clock."""
    power, square = power_of(filtered), filtered * filtered
    fourth, turns = square * square, filtered[2:] * filtered[:-2].conj()
    unit = np.square(np.square(raw / (np.abs(raw) + np.float32(1e-15))))
    steps = np.square(turns.imag[2:] - turns.imag[:-2])
    eighth = np.square(fourth / (power + np.float32(0.3)) ** 2) * power
    sequences = np.zeros((7, len(bins)), np.complex64)
    for row, own in zip(
        sequences, (square, fourth, eighth, unit, power, turns, steps), strict=True
    ):
        row[: len(own)] = own
    sequences[4:, : len(raw)] -= sequences[4:, : len(raw)].mean(axis=1, keepdims=True)
    powers = power_of(np.vstack([bins, fft.fft(sequences, overwrite_x=True)]))
    # So that zero frequency lies in the middle of a cell, and not between two.
    cells = np.roll(powers, len(bins) // CELLS // 2, axis=1).reshape(len(powers), CELLS, -1)
    means = cells.mean(axis=2) + 1e-6 * powers.mean(axis=1, keepdims=True) + 1e-30
    pooled = np.add.reduceat(cells, np.arange(0, cells.shape[2], POOLED_BINS), axis=2)
    lines = cells.max(axis=2) / (means * np.log(2 * cells.shape[2])) + 0.5
    smeared = pooled.max(axis=2) / (means * min(POOLED_BINS, cells.shape[2])) + 0.5
    levels = means / means.mean(axis=1, keepdims=True) + 1e-3
    return np.log([lines, smeared, levels]).ravel()


def _repeats(samples: np.ndarray) -> np.ndarray:
    """For each range of delays, how far the samples repeat at best and on average, over chance."""
    likeness = autocorrelation(samples, thresholds.PILOT_CLIP / thresholds.OCCUPANCY)
    likeness *= (len(samples) * thresholds.OCCUPANCY) ** 0.5 / (likeness[0] + 1e-30)
    padded = np.zeros(LAG_EDGES[-1], np.float32)
    padded[: len(samples) // 2] = likeness[: min(len(samples) // 2, len(padded))]
    best, totals = (way.reduceat(padded, LAG_EDGES[:-1]) for way in (np.maximum, np.add))
    return np.log1p([*best, *totals / np.diff(LAG_EDGES)])


def _histogram(values: np.ndarray, low: float, high: float, count: int) -> np.ndarray:
    places = ((values - low) * (count / (high - low))).clip(0, count - 1).astype(int)
    return np.bincount(places, minlength=count) / len(values)


def _block_means(values: np.ndarray, size: int) -> np.ndarray:
    size = min(size, len(values))
    return np.einsum("ij->i", values[: len(values) // size * size].reshape(-1, size)) / size


def _envelope(samples: np.ndarray) -> np.ndarray:
    power = power_of(samples)
    swings = [_block_means(power, size).var() + 1e-3 for size in (8, 32, 128, 512)]
    return np.concatenate(
        [np.sqrt(_histogram(np.sqrt(power), 0, 2.5, 20)), np.log([power.var() + 1e-3, *swings])]
    )


def _frequencies(samples: np.ndarray) -> np.ndarray:
    """FSK's tones part when they are averaged for about a symbol."""
    turns = samples[1:] * samples[:-1].conj()
    radians = (np.angle(_block_means(turns, size)) for size in (2, 6, 24))
    return np.sqrt([_histogram(each, -1.3, 1.3, TONE_BINS) for each in radians]).ravel()


def _constellation(burst: np.ndarray, width: float) -> np.ndarray:
    """Zeros where no symbol clock shows."""
    rate = symbol_rate.of_pulses([burst], width) if len(burst) >= MIN_SAMPLES else None
    if not rate or rate * len(burst) < thresholds.MIN_SIGNAL_CYCLES:
        return np.zeros(CONSTELLATION_FEATURES)
    halves = symbols.timed(burst, rate)
    points = symbols.without_drift(symbols.equalised(halves), 4)
    lines, turns = _carrier_lines(points, SYMMETRIES)
    turn = float(turns[SYMMETRIES.index(4)])
    level = symbols.without_carrier(points, 4, turn, CARRIER_BLOCK_SYMBOLS)
    parts = (
        [1, rate],
        np.log1p(lines),
        _lattices(level.view(np.float32)),
        _lattices(np.abs(points)),
        _lattices(np.abs(symbols.unit_power(halves[::2]))),
        np.sqrt(_histogram(np.abs(points), 0, 2, 24)),
    )
    return np.concatenate(parts)


def _lattices(values: np.ndarray) -> np.ndarray:
    """How far the values lie on a grid of each spacing, over chance. 64QAM's shows in noise that
    has long since closed its eye."""
    shares = _histogram(values, -LATTICE_RANGE / 2, LATTICE_RANGE / 2, LATTICE_BINS)
    return np.arcsinh(np.abs(fft.rfft(shares)[2 : 2 + LATTICE_CYCLES]) * len(values) ** 0.5 / 2)
