#!/usr/bin/env python3
"""Writes a recording of LoRa-style chirps to practise teaching on: chirp_beacon.py FILE.cf32"""

import argparse

import numpy as np

SAMPLE_RATE = 500e3
CHIPS, OVERSAMPLING = 128, 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", type=argparse.FileType("xb"))
parser.add_argument("--curved", action="store_true", help="bend them into what no class is like")
parser.add_argument("--seconds", type=float, default=4)
parser.add_argument("--offset", type=float, default=60e3, help="hertz from the centre")
parser.add_argument("--snr", type=float, default=20, help="dB, within the signal's band")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()

rng = np.random.default_rng(arguments.seed)
ramp = np.linspace(-0.5, 0.5, CHIPS * OVERSAMPLING, endpoint=False) / OVERSAMPLING
if arguments.curved:
    ramp = (np.linspace(-0.5, 1, len(ramp)) ** 2 - 0.5) / OVERSAMPLING
deviation = np.sqrt(OVERSAMPLING / 2 * 10 ** (-arguments.snr / 10))
with arguments.file as file:
    while file.tell() < 8 * arguments.seconds * SAMPLE_RATE:
        payload = [np.roll(ramp, OVERSAMPLING * rng.integers(CHIPS)) for _ in range(30)]
        frequency = np.concatenate([ramp] * 8 + [-ramp] * 2 + payload)
        burst = np.exp(2j * np.pi * np.cumsum(frequency + arguments.offset / SAMPLE_RATE))
        samples = np.pad(burst, rng.integers(5000, 30_000))
        samples += deviation * rng.standard_normal(2 * len(samples)).view(complex)
        file.write(samples.astype(np.complex64).tobytes())
