#!/usr/bin/env python3
"""Writes a recording of LoRa-style chirps to practise teaching on: chirp_beacon.py FILE.cf32"""

import argparse

import numpy as np

SAMPLE_RATE = 500e3
CHIPS, OVERSAMPLING = 128, 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=argparse.FileType("xb"))
parser.add_argument("--strange", action="store_true", help="send what no class is like instead")
parser.add_argument("--seconds", type=float, default=4)
parser.add_argument("--offset", type=float, default=60e3, help="hertz from the centre")
parser.add_argument("--snr", type=float, default=20, help="dB, within the signal's band")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

rng = np.random.default_rng(arguments.seed)
ramp = np.linspace(-0.5, 0.5, CHIPS * OVERSAMPLING, endpoint=False) / OVERSAMPLING
times = np.linspace(-4, 4, 32)
pulses = np.polynomial.hermite.hermvander(times, 3).T * np.exp(-(times**2) / 2)
pulses = pulses * 1j ** np.arange(4)[:, None] / pulses.std(axis=1, keepdims=True)
deviation = np.sqrt(OVERSAMPLING / 2 * 10 ** (-arguments.snr / 10))
with arguments.file as file:
    while file.tell() < 8 * arguments.seconds * SAMPLE_RATE:
        payload = [np.roll(ramp, OVERSAMPLING * rng.integers(CHIPS)) for _ in range(30)]
        frequency = np.concatenate([ramp] * 8 + [-ramp] * 2 + payload)
        burst = np.exp(2j * np.pi * np.cumsum(frequency))
        if arguments.strange:  # each symbol is one of four shapes of pulse
            burst = rng.choice(pulses, len(burst) // len(times)).ravel()
        burst *= np.exp(2j * np.pi * arguments.offset / SAMPLE_RATE * np.arange(1, len(burst) + 1))
        samples = np.pad(burst, rng.integers(5000, 30_000))
        samples += deviation * rng.standard_normal(2 * len(samples)).view(complex)
        file.write(samples.astype(np.complex64).tobytes())
