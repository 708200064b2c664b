"""OFDM as standards build it. Each takes a length in cycles of its own bandwidth."""

import numpy as np
from scipy import fft

from paralimr_training.synthesis import constellations, pulses
from paralimr_training.synthesis.live.emission import Emission, low_passed, pick


def ofdm(rng: np.random.Generator, cycles: int) -> Emission:
    return pick(rng, (steady, packet, cell, _slice_of_a_cell, _uplink), (4, 2.5, 3, 1, 0.6))(
        rng, cycles
    )


def _data(rng: np.random.Generator, *dimensions: int) -> np.ndarray:
    points = pick(rng, (2, 4, 16, 64, 256), (1.5, 3, 2, 2, 0.5))
    alphabet = constellations.psk(2) if points == 2 else constellations.qam(points)
    return rng.choice(alphabet, dimensions)


def _sent(values: np.ndarray, prefix_share: float) -> Emission:
    """From a row of subcarriers for each symbol."""
    count = values.shape[1]
    grid = np.zeros((len(values), size := fft.next_fast_len(5 * count // 2)), np.complex64)
    grid[:, np.arange(count) - count // 2] = values
    symbols = fft.ifft(grid)
    prefixes = symbols[:, size - round(prefix_share * size) :]
    return Emission(np.hstack([prefixes, symbols]).ravel(), count / size)


def steady(rng: np.random.Generator, cycles: int) -> Emission:
    """A broadcast or a modem, with every subcarrier loaded."""
    size = int(rng.choice([16, 32, 64, 64, 128, 256, 512, 2048]))
    count = int(size * rng.uniform(0.6, 1))
    values = _data(rng, cycles // count + 2, count)
    if rng.random() < 0.6:
        pilots = values[:, 3 :: rng.integers(6, 16)]
        pilots[:] = rng.uniform(1, 1.4) * rng.choice([-1, 1], pilots.shape[1])
    values[:, count // 2] *= rng.random() < 0.3
    return _sent(values, 1 / rng.choice([4, 4, 8, 16]))


def packet(rng: np.random.Generator, cycles: int) -> Emission:
    """As Wi-Fi sends, one or several with next to no gap."""
    count, parts = pick(rng, (53, 57, 117), (3, 2, 1)), list[np.ndarray]()
    while (left := cycles // count - sum(map(len, parts))) > 0 or not parts:
        parts.append(_packet(rng, pick(rng, (left, int(rng.integers(8, 60))), (2, 1)), count))
    return _sent(np.concatenate(parts), pick(rng, (1 / 4, 1 / 8), (3, 1)))


def _packet(rng: np.random.Generator, symbols: int, count: int) -> np.ndarray:
    """A sparse symbol and a full one to train on, then data that may be padding."""
    values = _data(rng, max(9, symbols), count)
    values[4:, 5::14] = rng.choice([-1, 1], (len(values) - 4, 1))
    values[:2] = 2 * pulses.phasor(np.pi / 2 * rng.integers(4, size=count))
    values[:2, np.arange(count) % 4 != count // 2 % 4] = 0
    values[2:4] = rng.choice([-1, 1], count)
    if rng.random() < 0.5:  # later standards train again after the header
        values[7:9] = values[1:3]
    elif rng.random() < 0.3:
        values[5:] = values[5]
    values[:, count // 2] = 0
    return values


def cell(rng: np.random.Generator, cycles: int) -> Emission:
    """A base station: scattered pilots, control symbols, and data only where it is scheduled."""
    blocks = int(rng.choice([6, 15, 25, 50, 100]))
    subframes, group = 1 + cycles // (14 * 12 * blocks), int(rng.integers(1, 5))
    load = pick(rng, (0.0, rng.uniform(0, 0.3), rng.uniform(0.3, 1)), (1, 2, 1))
    loads = 2 * load * rng.random((subframes, 1, 1))
    scheduled = rng.random((subframes, 1, -(-blocks // group))) < loads
    used = np.repeat(np.repeat(scheduled, 14, 1), 12 * group, 2)[..., : 12 * blocks].astype(float)
    used[:, : rng.integers(1, 4)] = rng.random((subframes, 1, 12 * blocks)) < rng.uniform(0.1, 1)
    for symbol in (0, 4, 7, 11):
        used[:, symbol, 3 * (symbol in (4, 11)) :: int(rng.choice([3, 6]))] = rng.uniform(1, 1.4)
    used[rng.integers(5) :: 5, 5:11, 6 * blocks - 36 : 6 * blocks + 36] = 1
    if rng.random() < 0.25:  # time division leaves the uplink's subframes empty
        used[np.arange(subframes) % 5 > 2] = 0
    used = used.reshape(-1, 12 * blocks)
    samples, width, _ = _sent(used * _data(rng, *used.shape), 1 / 14)
    return Emission(low_passed(samples, 0.53 * width, 30), width)


def _uplink(rng: np.random.Generator, cycles: int) -> Emission:
    """A handset spreads its data over the subcarriers, and sends pilots of even level between."""
    count = 12 * int(rng.integers(2, 26))
    values = fft.fft(_data(rng, cycles // count + 4, count), norm="ortho")
    places = np.arange(count)
    pilot = pulses.phasor(np.pi * rng.integers(1, count) * places * (places + 1) / (count - 1))
    values[rng.integers(3) :: pick(rng, (3, 7), (1, 1))] = (
        np.sqrt(np.mean(abs(values) ** 2)) * pilot
    )
    return _sent(values, 1 / 14)


def _slice_of_a_cell(rng: np.random.Generator, cycles: int) -> Emission:
    """What a receiver that is narrower than the carrier hears."""
    share = rng.uniform(0.1, 0.6)
    samples, width, _ = cell(rng, int(cycles / share))
    offset = rng.uniform(-0.5, 0.5) * (1 - share) * width * rng.integers(2)
    moved = samples * pulses.phasor(2 * np.pi * offset * np.arange(len(samples)))
    return Emission(low_passed(moved, share * width / 2, 20), share * width)
