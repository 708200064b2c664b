"""Signals that are unlike any class, and unlike those that trained `unknown`."""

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


OUTSIDERS = {
    "Huffman code": huffman_code,
    "multisine": multisine,
    "whistlers": whistlers,
    "chaos": chaos,
    "Hermite pulses": hermite_pulses,
}
