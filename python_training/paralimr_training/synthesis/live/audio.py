"""What analogue transmitters carry. Frequencies are in cycles a sample, below `top`."""

import numpy as np
from scipy import fft

from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live.emission import log_uniform, pick, wander

ANY_SOUND = (5, 2.5, 1.5, 1.5, 0.7, 2.5)
"""The odds of speech, tones, music, hiss, a modem and a buzz."""
WITHOUT_TONES, WITHOUT_TONES_OR_HISS = (5, 0, 1.5, 3, 0.5, 1), (8, 0, 1.5, 0, 0.5, 0)
"""Sent with no carrier, a steady tone is itself a carrier. In one sideband, hiss is noise."""


def programme(
    rng: np.random.Generator, length: int, top: float, odds: tuple[float, ...] = ANY_SOUND
) -> np.ndarray:
    """Sound with a peak near 1."""
    sound = pick(rng, (speech, tones, music, hiss, modem, buzz), odds)(rng, length, top)
    sound = sound / (np.abs(sound).max() + 1e-9)
    if rng.random() < 0.25:  # a speech processor
        sound = _filtered(np.tanh(sound * rng.uniform(1.5, 5)), top / 40, top, 8)
    return (sound / (np.abs(sound).max() + 1e-9)).astype(np.float32)


def _filtered(sound: np.ndarray, low: float, high: float, order: float) -> np.ndarray:
    size = fft.next_fast_len(len(sound), real=True)
    bins = fft.rfftfreq(size) + 1e-9
    response = ((1 + (bins / high) ** (2 * order)) * (1 + (low / bins) ** 6)) ** -0.5
    return fft.irfft(fft.rfft(sound, size) * response, size)[: len(sound)]


def speech(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    """Voiced and hissed syllables through formants, with `top` standing for 2.7 to 5 kHz."""
    hertz = top / rng.uniform(2700, 5000)
    voice, parts, made = log_uniform(rng, 85, 260), [], 0
    has_formants = rng.random() < 0.85
    while made < length:
        size = fft.next_fast_len(int(rng.uniform(0.06, 0.3) / hertz), real=True)
        pitch = voice * hertz * np.exp(0.1 * wander(rng, size, 1.5))
        bins = fft.rfftfreq(size) / hertz
        if rng.random() < 0.82:
            cycles = np.cumsum(pitch)
            # A sawtooth with its step spread over two samples, which keeps aliases down.
            source = np.diff((cycles % 1 - 0.5) ** 2, prepend=0.25) / pitch
            source += rng.normal(0, log_uniform(rng, 0.005, 0.1), size)
            formants = [rng.uniform(280, 850), rng.uniform(900, 2300), rng.uniform(2300, 3300)]
        else:
            source, formants = rng.normal(0, 0.05, size), [rng.uniform(1500, 4000)]
        response = 1 + 1j * bins / log_uniform(rng, 150, 3000)
        for formant in formants if has_formants else ():
            response = response / (1 - (bins / formant) ** 2 + 1j * bins / formant**2 * 130)
        sound = fft.irfft(fft.rfft(source) * response, size)
        swell = np.sin(np.pi * np.arange(size) / size) ** rng.uniform(0.3, 1.5)
        parts.append(sound * swell / sound.std() * log_uniform(rng, 0.25, 1))
        if rng.random() < 0.2:
            parts.append(np.zeros(int(rng.uniform(0.02, 0.2) / hertz)))
        made = sum(map(len, parts))
    start = rng.integers(made - length + 1)
    return _filtered(
        np.concatenate(parts)[start : start + length], rng.uniform(80, 350) * hertz, top, 6
    )


def tones(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    count = pick(rng, (1, 2, 3, 5), (4, 3, 1.5, 1))
    frequencies = top * np.r_[rng.uniform(0.4, 1), rng.uniform(0.08, 1, count - 1)]
    angles = 2 * np.pi * (frequencies[:, None] * np.arange(length) + rng.random((count, 1)))
    return rng.uniform(0.3, 1, count) @ pulses.phasor(angles).real


def buzz(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    """One held note, rich in harmonics: a long vowel, an alarm or a vocoder."""
    pitch = top * log_uniform(rng, 0.025, 0.12)
    turns = length * pitch / log_uniform(rng, 8, 100)
    cycles = np.cumsum(pitch * np.exp(rng.uniform(0, 0.15) * wander(rng, length, turns)))
    phase = (cycles + rng.random()) % 1
    wave = phase - 0.5 if rng.random() < 0.7 else (phase < rng.uniform(0.05, 0.5)) - 0.25
    swell = np.exp(rng.uniform(0, 0.5) * wander(rng, length, turns))
    return _filtered(rng.choice([-1, 1]) * wave * swell, top * rng.uniform(0.06, 0.15), top, 8)


def music(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    """Overlapping notes with harmonics, over a little hiss."""
    sound = hiss(rng, length, top)
    sound *= log_uniform(rng, 0.01, 0.5) / sound.std()
    for _ in range(rng.integers(3, 9)):
        start = max(0, rng.integers(-length // 3, length - 1))
        time = np.arange(length - start)
        pitch = top * log_uniform(rng, 0.03, 0.45)
        note = np.tanh(rng.uniform(1, 3) * pulses.phasor(2 * np.pi * pitch * time).imag + 0.4)
        sound[start:] += note * np.exp(-time / (length * log_uniform(rng, 0.1, 2)))
    return _filtered(sound, top / 50, top, 5)


def flat_noise(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    """As from a signal generator, at unit power."""
    noise = _filtered(rng.standard_normal(length), 1e-7, top, log_uniform(rng, 10, 60))
    return noise / noise.std()


def hiss(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    if rng.random() < 0.3:
        return flat_noise(rng, length, top)
    coloured = _filtered(rng.standard_normal(length), top / 100, top * log_uniform(rng, 0.1, 3), 1)
    return _filtered(coloured, top * log_uniform(rng, 0.005, 0.15), top, rng.uniform(3, 12))


def modem(rng: np.random.Generator, length: int, top: float) -> np.ndarray:
    """Audio-frequency data: packet radio, paging tones, slow-scan pictures."""
    symbol = int(log_uniform(rng, 2, 40) / top)
    choices = np.linspace(rng.uniform(0.35, 0.6), 0.85, pick(rng, (2, 8), (2, 1))) * top
    steps = np.repeat(rng.choice(choices, length // symbol + 1), symbol)[:length]
    return pulses.frequency_modulate(2 * np.pi * steps).real


def stereo_multiplex(rng: np.random.Generator, length: int, rate: float) -> np.ndarray:
    """Broadcast FM's baseband at `rate` samples a second: sum, pilot, difference and RDS."""
    left, right = (programme(rng, length, log_uniform(rng, 3e3, 15e3) / rate) for _ in range(2))
    right = right + rng.random() * (left - right)
    pilot = pulses.phasor(2 * np.pi * (19e3 / rate * np.arange(length) + rng.random()))
    chips = np.repeat(rng.choice([-1.0, 1.0], int(length / rate * 1187.5) + 1), 2)
    chips[1::2] *= -1
    rds = _filtered(chips[(np.arange(length) / rate * 2375).astype(int)], 1e-6, 2400 / rate, 4)
    level = 0.45 * pick(rng, (1, log_uniform(rng, 0.03, 1)), (1, 1))
    sound = level * (left + right + (left - right) * (pilot**2).imag)
    return sound + 0.09 * pilot.imag + rng.uniform(0, 0.05) * rds * (pilot**3).imag


def video(rng: np.random.Generator, length: int, line: int) -> np.ndarray:
    """Composite video with `line` samples a line: sync pulses, a picture and subcarriers."""
    time = np.arange(length) + rng.integers(line)
    row, column = time // line, time % line
    scene = wander(rng, line, log_uniform(rng, 1, 25))
    scene += rng.random() * np.sign(wander(rng, line, log_uniform(rng, 1, 8)))
    picture = 0.35 + rng.uniform(0.05, 0.25) * scene[(column + row * rng.integers(3)) % line]
    picture += rng.normal(0, log_uniform(rng, 0.002, 0.05), length)
    composite = np.where(column < 0.17 * line, 0, picture.clip(0.03, 0.7))
    composite[column < 0.075 * line] = -0.3
    composite = _filtered(composite, 1e-7, rng.uniform(60, 300) / line, 2)
    colour = rng.uniform(0, 0.1) * (column > 0.17 * line)
    colour = colour + 0.15 * ((column > 0.085 * line) & (column < 0.125 * line))
    return composite + colour * np.sin(2 * np.pi * 227.5 / line * time) * (rng.random() < 0.8)
