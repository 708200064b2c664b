"""A replica of RML2016.10a, oddities included: docs/datasets.md lists them.

Frozen: published results rest on it, and a test pins its output.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy import signal

from paralimr_training.datasets.hdf5 import Block
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.constellations import pam, psk, qam

WINDOW = 128
SNR_LABELS = range(-20, 20, 2)
LOWEST_USEFUL_SNR, LOWEST_CLEAR_SNR = -4, 0
SAMPLE_RATE = 200e3
SAMPLES_PER_SYMBOL = 8
AUDIO_RATE, AUDIO_SAMPLES, SILENT_SAMPLES = 44100, 10000, 5700
CHANNEL_SEED = 241  # a draw that, like the original, keeps its gain and phase nearly still
WINDOWS_PER_TRANSMISSION = 50

# Each class: the length of a transmission, after which the channel restarts, and the true SNR
# over the whole band at label 0. AM-SSB's transmitter multiplies by zero.
TRANSMISSIONS = {
    "8PSK": (26_664, 4.8),
    "AM-DSB": (45_350, 5.2),
    "AM-SSB": (45_350, -np.inf),
    "BPSK": (80_000, 5.2),
    "CPFSK": (80_000, 5.2),
    "GFSK": (80_000, 5.2),
    "PAM4": (40_000, 12.3),
    "QAM16": (40_000, 14.4),
    "QAM64": (40_000, 20.2),
    "QPSK": (40_000, 4.8),
    "WBFM": (50_000, 5.2),
}
CLASSES = tuple(TRANSMISSIONS)
CONSTELLATIONS = {
    "BPSK": psk(2),
    "QPSK": psk(4, np.pi / 4),
    "8PSK": psk(8),
    "PAM4": pam(4),
    "QAM16": qam(16),
    "QAM64": qam(64),
}


def blocks(
    per_class: int, seed: int, snrs: Sequence[int] = SNR_LABELS, names: Sequence[str] = CLASSES
) -> Iterator[Block]:
    """`per_class` windows for each class and SNR label."""
    for name in names:
        for snr in snrs:
            windows = make_windows(name, snr, per_class, seed)
            yield Block(windows, np.full(per_class, CLASSES.index(name)), np.full(per_class, snr))


def make_windows(name: str, snr_label: int, count: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng([seed, CLASSES.index(name), snr_label + 100])
    length, snr_at_zero = TRANSMISSIONS[name]
    transmissions = -(-count // WINDOWS_PER_TRANSMISSION)
    clean = np.concatenate([_received(name, length, rng) for _ in range(transmissions)])[:count]
    # The original took its noise amplitude, not power, as 10^(-label/10): the SNR is twice it.
    amplitude = 10 ** ((2 * snr_label + snr_at_zero) / 20)
    noisy = np.float32(amplitude) * clean + pulses.white_noise(rng, count, WINDOW)
    return noisy / np.abs(noisy).sum(axis=1, keepdims=True)


def _received(name: str, length: int, rng: np.random.Generator) -> np.ndarray:
    """Windows from one transmission after the channel, which has unit mean gain."""
    sent = _transmit(name, length, rng)
    slots = np.arange(500, len(sent) - 2 * WINDOW, WINDOW + 16)
    starts = rng.choice(slots, WINDOWS_PER_TRANSMISSION, replace=False)
    starts += rng.integers(16, size=len(starts))
    gains, clock_lag = _channel()
    delays = np.array([0.0, 0.9, 1.7]) + clock_lag[starts, None] % 1
    offsets = np.arange(-3, 7)
    distance = offsets - delays[..., None]
    interpolators = np.sinc(distance) * np.sinc(distance / 6)
    taps = np.einsum("wp,wpt->wt", gains[starts], interpolators).astype(np.complex64)
    return np.einsum(
        "wnt,wt->wn", sent[starts[:, None, None] + np.arange(WINDOW)[:, None] - offsets], taps
    )


def _transmit(name: str, length: int, rng: np.random.Generator) -> np.ndarray:
    count = length // SAMPLES_PER_SYMBOL
    if name in CONSTELLATIONS:
        pulse = pulses.root_raised_cosine(pulses.pulse_times(SAMPLES_PER_SYMBOL, 11), 0.35)
        return pulses.shape(rng.choice(CONSTELLATIONS[name], count), pulse, SAMPLES_PER_SYMBOL)
    if name == "CPFSK":
        step = np.pi * 0.5 / SAMPLES_PER_SYMBOL
        bits = rng.choice([-1.0, 1.0], count)
        return pulses.frequency_modulate(step * np.repeat(bits, SAMPLES_PER_SYMBOL))
    if name == "GFSK":
        pulse = pulses.gaussian_pulse(pulses.pulse_times(SAMPLES_PER_SYMBOL, 4), 0.35)
        bits = rng.choice([-1.0, 1.0], count)
        return pulses.frequency_modulate(0.1 * pulses.shape(bits, pulse, SAMPLES_PER_SYMBOL))
    audio = _audio(rng)
    if name == "WBFM":
        # The audio comes after the silence, so silent WBFM has exactly AM-DSB's carrier phase.
        emphasised = audio + 75e-6 * AUDIO_RATE * np.gradient(audio)
        step = 2 * np.pi * 75e3 / (5 * AUDIO_RATE)
        return pulses.frequency_modulate(step * signal.resample(emphasised, length))
    return (1 + signal.resample(audio, length)).astype(np.complex64)


def _audio(rng: np.random.Generator) -> np.ndarray:
    """The start of a podcast: silence, then one quiet syllable that dies away."""
    time = np.arange(AUDIO_SAMPLES - SILENT_SAMPLES) / AUDIO_RATE
    bins = np.fft.rfftfreq(len(time), 1 / AUDIO_RATE)
    formant = rng.uniform(1500, 2500)
    colour = bins / (bins + 300) / (1 + (bins / formant) ** 4)
    sound = np.fft.irfft(colour * pulses.white_noise(rng, len(bins)), len(time))
    envelope = (1 - np.exp(-time / 0.002)) * np.exp(-time / 0.035)
    return np.concatenate([np.zeros(SILENT_SAMPLES), 0.035 * envelope * sound / sound.std()])


@cache
def _channel() -> tuple[np.ndarray, np.ndarray]:
    """The three paths' gains and the clock's lag at each sample of a transmission.

    The original reseeded its channel for every transmission, so there is only this one.
    """
    rng = np.random.default_rng(CHANNEL_SEED)
    length = max(length for length, _ in TRANSMISSIONS.values())
    time = np.arange(length)[:, None, None] / SAMPLE_RATE

    def drift(limit_hz: float) -> np.ndarray:
        hertz = np.cumsum(rng.normal(0, 0.01, length)).clip(-limit_hz, limit_hz)
        return np.cumsum(hertz) / SAMPLE_RATE

    def rays(count: int) -> np.ndarray:
        doppler_hz, phase = np.cos(rng.uniform(0, np.pi, (3, count))), rng.random((3, count))
        return np.exp(2j * np.pi * (doppler_hz * time + phase)).sum(axis=2) / np.sqrt(count)

    rician_k = 4
    gains = (np.sqrt(rician_k) * rays(1) + rays(8)) * np.array([1, 0.8, 0.3])
    gains *= np.exp(2j * np.pi * drift(500))[:, None]
    # Unit gain over a typical transmission, starting at the original's carrier phase.
    carrier = gains[:45_000].sum(axis=1)
    gains *= np.exp(1j * (np.radians(-84) - np.angle(carrier[0])))
    return gains / np.sqrt(np.mean(np.abs(carrier) ** 2)), drift(50)
