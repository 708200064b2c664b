"""RadioML's classes as a textbook sends them: 8 samples a symbol, speech without long silences."""

import numpy as np
from scipy import signal

from paralimr.labels import class_key
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.constellations import apsk, pam, psk, qam
from paralimr_training.synthesis.live import audio

SAMPLES_PER_SYMBOL = 8
AUDIO_TOP = 0.02
"""In cycles a sample."""

_CONSTELLATIONS = {
    "OOK": np.arange(2),
    "4ASK": np.arange(4),
    "8ASK": np.arange(8),
    "4PAM": pam(4),
    "BPSK": psk(2),
    "QPSK": psk(4, np.pi / 4),
    "OQPSK": psk(4, np.pi / 4),
    **{f"{order}PSK": psk(order) for order in (8, 16, 32)},
    **{f"{order}QAM": qam(order) for order in (16, 32, 64, 128, 256)},
    "16APSK": apsk((4, 12), (1, 2.57)),
    "32APSK": apsk((4, 12, 16), (1, 2.53, 4.3)),
    "64APSK": apsk((4, 12, 20, 28), (1, 2.4, 4.3, 7)),
    "128APSK": apsk((16, 16, 16, 16, 16, 48), (1, 1.715, 2.118, 2.681, 2.75, 3.819)),
}


def transmit(name: str, length: int, rolloff: float, rng: np.random.Generator) -> np.ndarray:
    """`length` samples of unit power; `length` is a multiple of SAMPLES_PER_SYMBOL."""
    key = class_key(name)
    if key in _CONSTELLATIONS:
        sent = _linear(key, length // SAMPLES_PER_SYMBOL, rolloff, rng)
    elif key in ("CPFSK", "GFSK", "GMSK"):
        sent = _frequency_keyed(key, length // SAMPLES_PER_SYMBOL, rng)
    else:
        sound = np.zeros(length, np.float32)
        while not sound.any():  # a short stretch of speech may be all pause
            sound = audio.programme(rng, length, AUDIO_TOP, audio.WITHOUT_TONES_OR_HISS)
        sent = _analogue(key, sound)
    return (sent / np.sqrt(np.mean(np.abs(sent) ** 2))).astype(np.complex64)


def _linear(key: str, count: int, rolloff: float, rng: np.random.Generator) -> np.ndarray:
    pulse = pulses.root_raised_cosine(pulses.pulse_times(SAMPLES_PER_SYMBOL, 12), rolloff)
    symbols = rng.choice(_CONSTELLATIONS[key], count).astype(np.complex64)
    sent = pulses.shape(symbols, pulse, SAMPLES_PER_SYMBOL)
    return sent.real + 1j * np.roll(sent.imag, SAMPLES_PER_SYMBOL // 2) if key == "OQPSK" else sent


def _frequency_keyed(key: str, count: int, rng: np.random.Generator) -> np.ndarray:
    bits = rng.choice([-1.0, 1.0], count)
    tones = np.repeat(bits, SAMPLES_PER_SYMBOL)
    if key != "CPFSK":
        pulse = pulses.gaussian_pulse(pulses.pulse_times(SAMPLES_PER_SYMBOL, 4), 0.35)
        tones = pulses.shape(bits, pulse, SAMPLES_PER_SYMBOL)
    index = 1.0 if key == "GFSK" else 0.5
    return pulses.frequency_modulate(np.pi * index / SAMPLES_PER_SYMBOL * tones)


def _analogue(key: str, sound: np.ndarray) -> np.ndarray:
    if key.endswith("FM"):
        return pulses.frequency_modulate(2 * np.pi * 4 * AUDIO_TOP * sound)
    has_carrier = key in ("AMDSB", "AMDSBWC", "AMSSBWC")
    return has_carrier + (signal.hilbert(sound) if "SSB" in key else sound + 0j)
