"""Signals that are unlike any class, and of no kind that trained `unknown`."""

import numpy as np
from scipy import integrate, signal

LENGTH = 12_000


def _repeated(period, oversampling=4):
    """Band-limited, for about `LENGTH` samples."""
    count = max(2, LENGTH // (oversampling * len(period)))
    return signal.resample(np.tile(period, count), count * oversampling * len(period))


def huffman_code(rng):
    """A radar code whose polynomial has its roots on two circles. Its level and phase both vary."""
    count = rng.integers(12, 32)
    radii = 1.1 ** rng.choice([-1.0, 1.0], count)
    return _repeated(np.poly(radii * np.exp(2j * np.pi * np.arange(count) / count)))


def multisine(rng):
    """A channel sounder's comb, with Rudin and Shapiro's signs."""
    first = second = np.ones(1)
    for _ in range(rng.integers(4, 7)):
        first, second = np.r_[first, second], np.r_[first, -second]
    return _repeated(np.fft.ifft(first))


def whistlers(rng):
    """Lightning through the magnetosphere: a tone that falls as the inverse square of time."""
    times = np.linspace(1, rng.uniform(2, 4), rng.integers(300, 1500))
    frequencies = np.resize(times**-2, LENGTH)
    return np.exp(0.5j * np.pi * np.cumsum(frequencies - frequencies.mean()))


def chaos(rng):
    """Two coordinates of Lorenz's attractor, as I and Q."""

    def motion(point, _):
        x, y, z = point
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    x, _, z = integrate.odeint(motion, rng.normal(5, 3, 3), np.arange(LENGTH + 500) / 30)[500:].T
    return x + 1j * (z - z.mean())


def hermite_pulses(rng):
    """Pulse-shape keying: each symbol is one of four orthogonal pulses."""
    times = np.linspace(-4, 4, rng.integers(24, 48))
    shapes = np.polynomial.hermite.hermvander(times, 3).T * np.exp(-(times**2) / 2)
    shapes = shapes * 1j ** np.arange(4)[:, None] / shapes.std(axis=1, keepdims=True)
    return shapes[rng.integers(4, size=LENGTH // len(times))].ravel()


def bat_calls(rng):
    """Three harmonics that swoop down together, at uneven intervals."""
    calls = []
    while sum(map(len, calls)) < LENGTH:
        time = np.linspace(0, 1, rng.integers(500, 1200))
        phase = np.cumsum(0.2 + 0.25 * np.exp(-4 * time))
        call = sum(np.exp(1j * order * phase) / order for order in (1, 2, 3)) * np.sin(np.pi * time)
        calls += [call, np.zeros(rng.integers(20, 200))]
    samples = np.concatenate(calls)
    return samples * np.exp(-0.6j * np.arange(len(samples)))


def nerve_spikes(rng):
    """Two coordinates of Hindmarsh and Rose's bursting neuron, as I and Q."""
    current = rng.uniform(2.8, 3.4)

    def motion(point, _):
        x, y, z = point
        return y - x**3 + 3 * x * x - z + current, 1 - 5 * x * x - y, 0.006 * (4 * x + 6.4 - z)

    x, y, _ = integrate.odeint(motion, (0, 0, 3), np.arange(LENGTH + 500) * 0.4)[500:].T
    return (x - x.mean()) / x.std() + 1j * (y - y.mean()) / y.std()


def waterfall_art(rng):
    """A cellular automaton's triangles, painted into the spectrogram a row at a time."""
    row, rows, width = rng.integers(2, size=24), [], 96
    for _ in range(LENGTH // width):
        row = np.roll(row, 1) ^ (row | np.roll(row, -1))
        rows.append(row * np.exp(1j * np.pi * np.arange(24) ** 2 / 24))
    return np.fft.ifft(rows, width).ravel() * np.exp(-0.25j * np.pi * np.arange(width * len(rows)))


def fractal(rng):
    """Weierstrass's sum of ever higher and weaker tones."""
    orders = np.arange(9)[:, None]
    tones = 0.5 * rng.uniform(0.55, 0.7) ** orders * (-1) ** orders
    return (1.1**orders * np.exp(1j * (tones * np.arange(LENGTH) + 7 * rng.random((9, 1))))).sum(0)


def henon_map(rng):
    """Each point of the orbit is one pulse."""
    points = [complex(*rng.uniform(0, 0.1, 2))]
    for _ in range(LENGTH // 8):
        points.append(
            complex(1 - 1.4 * points[-1].real ** 2 + 0.3 * points[-1].imag, points[-1].real)
        )
    return signal.resample(points - np.mean(points), LENGTH)


OUTSIDERS = {
    "Huffman code": huffman_code,
    "multisine": multisine,
    "whistlers": whistlers,
    "chaos": chaos,
    "Hermite pulses": hermite_pulses,
}
"""These were looked at while the generator's strangers were chosen."""
UNSEEN_OUTSIDERS = {
    "bat calls": bat_calls,
    "nerve spikes": nerve_spikes,
    "waterfall art": waterfall_art,
    "fractal": fractal,
    "Henon map": henon_map,
}
"""These were first tried on the finished model."""
