"""What stations send: the `live` classes, and structures that only a detector has to know."""

from collections.abc import Callable

import numpy as np
from scipy import fft, signal

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import analogue, audio, digital, multicarrier, shift_keying
from paralimr_training.synthesis.live.emission import Emission, log_uniform, low_passed, pick
from paralimr_training.synthesis.live.scenes import TRANSMITTERS

Transmitter = Callable[[np.random.Generator, int], Emission]
SPEECH_WIDTH = 0.25


def carrier(rng: np.random.Generator, cycles: int) -> Emission:
    return Emission(np.ones(4 * cycles, np.complex64), 0.25)


def _talk(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    """Speech, with the pauses that lie between phrases."""
    sound = audio.speech(rng, length, top)
    for _ in range(rng.poisson(length * top / 5000)):
        sound[rng.integers(length) :][: int(rng.uniform(300, 2500) / top)] = 0
    return sound / (np.abs(sound).max() + 1e-9)


def spoken_ssb(rng: np.random.Generator, cycles: int) -> Emission:
    sound = _talk(rng, int(cycles / SPEECH_WIDTH), SPEECH_WIDTH)
    turn = pulses.phasor(-np.pi * SPEECH_WIDTH * np.arange(len(sound)))
    upper = signal.hilbert(sound, fft.next_fast_len(len(sound)))[: len(sound)] * turn
    return Emission(upper if rng.random() < 0.5 else upper.conj(), SPEECH_WIDTH)


def spoken_am(rng: np.random.Generator, cycles: int) -> Emission:
    sound = _talk(rng, int(cycles / SPEECH_WIDTH), SPEECH_WIDTH / 2)
    return Emission((1 + rng.uniform(0.3, 1) * sound).astype(np.complex64), SPEECH_WIDTH)


def spoken_fm(rng: np.random.Generator, cycles: int) -> Emission:
    index = log_uniform(rng, 0.5, 2.5)
    top = SPEECH_WIDTH / 2 / (1 + index)
    sound = np.tanh(rng.uniform(1, 4) * _talk(rng, int(cycles / SPEECH_WIDTH), top))
    return Emission(pulses.frequency_modulate(2 * np.pi * index * top * sound), SPEECH_WIDTH)


def wide_slow_fsk(rng: np.random.Generator, cycles: int) -> Emission:
    order, index = pick(rng, (2, 4, 8), (6, 2, 0.5)), log_uniform(rng, 3, 120)
    hold = int(4 * index * (order - 1) ** 0.5)
    levels = np.repeat(rng.integers(order, size=4 * cycles // hold + 2) / (order - 1) - 0.5, hold)
    if rng.random() < 0.4:
        levels = low_passed(levels, log_uniform(rng, 0.5, 4) / hold, 2).real
    return Emission(pulses.frequency_modulate(2 * np.pi * 0.24 * levels), 0.25)


def pulse_groups(rng: np.random.Generator, cycles: int) -> Emission:
    """A radar's or a navigation chain's: a few pulses, and then a long wait."""
    spacing, count = int(log_uniform(rng, 3, 30)), int(rng.integers(1, 10))
    period = spacing * int(count + log_uniform(rng, 2, 60))
    places = np.arange(max(cycles, 2 * period))
    is_pulse = (places % spacing == 0) & (places % period < count * spacing)
    keyed = np.repeat(is_pulse * rng.choice([-1, 1], len(places)), 6).astype(np.complex64)
    return Emission(low_passed(keyed, 0.09, rng.uniform(1.5, 6)), 1 / 6)


def sounding(rng: np.random.Generator, cycles: int) -> Emission:
    """One OFDM symbol or code over and over: a comb of like lines, which are keyed together."""
    count, gap = int(log_uniform(rng, 24, 300)), pick(rng, (0, 0.25), (2, 1))
    lines = np.zeros(3 * count, np.complex64)
    lines[np.arange(count) - count // 2] = pulses.phasor(7 * rng.random(count))
    symbol = fft.ifft(lines)
    symbol = np.concatenate([symbol[len(symbol) - int(gap * len(symbol)) :], symbol])
    return Emission(np.tile(symbol, max(4, cycles // count)), 1 / 3)


def morse(rng: np.random.Generator, cycles: int) -> Emission:
    runs = rng.choice([1, 1, 1, 3, 3], cycles // 3 + 4)
    keyed = np.repeat(np.repeat(np.arange(len(runs)) % 2 == 0, runs), 12).astype(np.complex64)
    return Emission(low_passed(keyed, log_uniform(rng, 0.08, 0.5), 2), 1 / 6)


def _rectangular(rng: np.random.Generator, cycles: int) -> Emission:
    """PSK with no filter, whose side lobes reach far."""
    points = pulses.phasor(2 * np.pi * rng.integers(4, size=cycles // 2 + 8) / rng.choice([2, 4]))
    return Emission(np.repeat(points, 24), 1 / 12)


_KINDS: dict[Transmitter, float] = {
    **{make: 0.5 for name, make in TRANSMITTERS.items() if name != "CW"},
    **{TRANSMITTERS[name]: 1.5 for name in ("OOK", "2FSK", "FM", "4FSK", "OFDM", "AM", "BPSK")},
    **{TRANSMITTERS[name]: 1.0 for name in ("MFSK", "CHIRP")},
    spoken_ssb: 1.5,
    spoken_fm: 1.5,
    wide_slow_fsk: 1.0,
    pulse_groups: 0.4,
    _rectangular: 0.9,
    analogue.noise_like: 0.5,
}
_ON_A_GRID = (
    spoken_fm,
    shift_keying.fsk4,
    digital.pi4dqpsk,
    shift_keying.gmsk,
    digital.qpsk,
    analogue.noise_like,
)


def any_transmitter(rng: np.random.Generator, width: float) -> Transmitter:
    if width < 6e-4 and rng.random() < 0.5:
        return pick(rng, (carrier, morse), (1, 1))
    if width > 0.1 and rng.random() < 0.25:
        return multicarrier.cell
    return pick(rng, list(_KINDS), list(_KINDS.values()))


def channel_transmitter(rng: np.random.Generator) -> Transmitter:
    return pick(rng, _ON_A_GRID, (3, 2, 2, 1, 1, 0.3))
