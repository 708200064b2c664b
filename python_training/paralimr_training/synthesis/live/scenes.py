"""A short recording of one random transmission, or of an empty channel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from paralimr import NOISE, UNKNOWN
from paralimr.dsp.band import EVERYTHING, Band
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.live import (
    analogue,
    chirps,
    digital,
    multicarrier,
    receiver,
    shift_keying,
)
from paralimr_training.synthesis.live.emission import Emission, log_uniform, pick, wander
from paralimr_training.synthesis.live.strangers import stranger

Transmitters = dict[str, Callable[[np.random.Generator, int], Emission]]
TRANSMITTERS: Transmitters = {
    "CW": digital.carrier,
    "OOK": digital.ook,
    "4ASK": digital.ask4,
    "MASK": digital.mask,
    "BPSK": digital.bpsk,
    "QPSK": digital.qpsk,
    "OQPSK": digital.oqpsk,
    "PI4DQPSK": digital.pi4dqpsk,
    "8PSK": digital.psk8,
    "MPSK": digital.mpsk,
    "16APSK": digital.apsk16,
    "32APSK": digital.apsk32,
    "16QAM": digital.qam16,
    "32QAM": digital.qam32,
    "64QAM": digital.qam64,
    "MQAM": digital.mqam,
    "2FSK": shift_keying.fsk2,
    "GMSK": shift_keying.gmsk,
    "4FSK": shift_keying.fsk4,
    "MFSK": shift_keying.mfsk,
    "OFDM": multicarrier.ofdm,
    "CHIRP": chirps.chirp,
    "AM": analogue.am,
    "DSB": analogue.dsb,
    "SSB": analogue.ssb,
    "FM": analogue.fm,
    UNKNOWN: stranger,
}
AUDIO = Band(0.0, 0.5)
USUAL_SAMPLES, MAX_SIGNAL_SAMPLES = 150_000, 400_000


class Scene(NamedTuple):
    samples: np.ndarray
    limits: Band
    """What the front end should search: only positive frequencies in mono audio."""
    start: int
    stop: int
    band: Band
    telling: np.ndarray | None = None


def make_scene(
    rng: np.random.Generator,
    name: str,
    snr_db: float,
    cycles: int = 0,
    transmitters: Transmitters = TRANSMITTERS,
) -> Scene:
    """Without `cycles`, it is long enough for a few windows."""
    if name == NOISE and rng.random() < 0.6:
        return _empty_channel(rng, cycles)
    lengths = ((50, 250), (250, 1300), (1300, 4000))
    cycles = cycles or int(log_uniform(rng, *pick(rng, lengths, (2, 7, 1))))
    # After tuning, narrow signals look much like middling ones, and they cost far more to make.
    ranges = ((0.5, 1.3), (0.05, 0.5), (0.008, 0.05), (0.0012, 0.008))
    width = max(log_uniform(rng, *pick(rng, ranges, (0.8, 7.7, 1.3, 0.2))), cycles / USUAL_SAMPLES)
    if name == "OOK" and rng.random() < 0.25:  # transponders send a chip a sample, or nearly
        width, cycles = rng.uniform(0.7, 1.6), int(log_uniform(rng, 150, 1200))
    if name == "OFDM" and rng.random() < 0.2:  # receivers are set to the standard's own rate
        width = rng.uniform(0.6, 1)
    if name == "CW" and rng.random() < 0.25:
        width = log_uniform(rng, 0.004, 0.03)
    emission = transmitters.get(name, analogue.noise_like)(rng, cycles)
    return received(rng, emission, width, snr_db)


def received(rng: np.random.Generator, emission: Emission, width: float, snr_db: float) -> Scene:
    """`emission` at `width` cycles a sample, somewhere in the band, through a random receiver."""
    cycles = len(emission.samples) * emission.bandwidth
    width = max(width, cycles / MAX_SIGNAL_SAMPLES)
    sent = receiver.transmitter_faults(rng, emission.samples, cycles)
    ratio = emission.bandwidth / width
    aliasing = 2 if width > 0.7 and rng.random() < 0.6 else 1  # a filter wider than the rate
    # A weak signal through many paths cannot be named, so it would teach only doubt.
    harshness = float(np.interp(snr_db, (3, 12), (0.15, 1)))
    signal = receiver.resampled(rng, sent, aliasing * ratio, 1 / emission.bandwidth, harshness)
    signal = receiver.unit_power(signal[::aliasing])
    is_audio = width < 0.3 and rng.random() < 0.15
    limits = AUDIO if is_audio else EVERYTHING
    centre = limits.centre + rng.uniform(-0.5, 0.5) * max(
        0.2 * (not is_audio), limits.width - 1.3 * width
    )
    if not is_audio and rng.random() < 0.3:  # most people tune straight to the signal
        centre = pick(rng, (0.0, rng.normal(0, 0.2 * min(width, 0.3))), (1, 2.5))
    start, tail = (
        0 if rng.random() < 0.3 else int(min(log_uniform(rng, 5, 400) / width, 20_000))
        for _ in range(2)
    )
    stop = start + len(signal)
    noise_level = 10 ** (-snr_db / 20) / min(width, 1) ** 0.5
    samples = np.float32(noise_level) * pulses.white_noise(rng, stop + tail)
    samples[start:stop] += signal * pulses.phasor(
        2 * np.pi * (centre * np.arange(len(signal)) + rng.random())
    )
    if rng.random() < 0.12:
        samples += _neighbour(rng, len(samples), centre, width)
    if rng.random() < 0.04:
        samples = receiver.with_impulses(rng, samples, noise_level)
    if is_audio or rng.random() < 0.25:
        passband = Band.around(
            centre + rng.normal(0, 0.06 * width), width * log_uniform(rng, 1.1, 6)
        )
        if passband.width > 0.9 * limits.width or rng.random() < 0.25:
            passband = Band.around(limits.centre, limits.width * rng.uniform(0.75, 0.97))
        samples = receiver.filtered(rng, samples, passband)
    if rng.random() < (0.4 if is_audio else 0.05):
        samples = receiver.levelled(rng, samples, 1 / width)
    if rng.random() < 0.05:
        samples = receiver.with_gain_step(rng, samples)
    if is_audio:
        samples = samples.real.astype(np.complex64)
    else:
        level = float(np.sqrt(np.mean(np.abs(samples[start:stop]) ** 2)))
        samples = receiver.digitised(rng, samples, level)
    # Shallow modulation that the noise hides would teach that a bare carrier is AM or FM.
    least_depth = np.clip(0.45 * 10 ** (-snr_db / 20), 0.04, 0.5)
    telling = None if emission.telling is None else emission.telling > least_depth
    return Scene(samples, limits, start, stop, Band.around(centre, width), telling)


def _neighbour(rng: np.random.Generator, length: int, centre: float, width: float) -> np.ndarray:
    """A weaker station beside the signal, or a spur that may fall within it."""
    if width > 0.25 or rng.random() < 0.4:
        offset, level, samples = rng.normal(0, width), log_uniform(rng, 0.02, 0.2), np.ones(length)
    else:
        offset = rng.choice([-1, 1]) * width * rng.uniform(1.25, 2.5)
        level = log_uniform(rng, 0.05, 0.7)
        other = pick(rng, (digital.qpsk, shift_keying.gmsk), (1, 1))(rng, int(length * width) + 20)
        samples = receiver.resampled(rng, other.samples, other.bandwidth / width, 1)
        samples = np.resize(receiver.unit_power(samples), length)
    return (
        level * samples * pulses.phasor(2 * np.pi * (centre + offset) * np.arange(length))
    ).astype(np.complex64)


def _empty_channel(rng: np.random.Generator, cycles: int) -> Scene:
    """The kinds of noise that get past the front end: narrow, unsteady or coarsely quantised."""
    width = log_uniform(rng, 0.02, 1)
    length = int(min((cycles or log_uniform(rng, 60, 3000)) / width, max(60_000, 3 * cycles)))
    samples = pulses.white_noise(rng, length)
    is_audio = width < 0.45 and rng.random() < 0.25
    limits = AUDIO if is_audio else EVERYTHING
    fault = pick(
        rng, ("none", "step", "swell", "impulses", "coarse", "drift"), (4, 2, 1.5, 1.5, 1, 0.5)
    )
    if fault == "step":
        first, end = np.sort(rng.integers(length, size=2))
        samples[first:end] *= np.float32(log_uniform(rng, 0.05, 20))
    elif fault == "swell":
        turns = length * width / log_uniform(rng, 100, 1000)
        samples *= np.exp(rng.uniform(0.1, 0.6) * wander(rng, length, turns)).astype(np.float32)
    elif fault == "impulses":
        samples = receiver.with_impulses(rng, samples, 1)
    if fault not in ("coarse", "drift") and (width < 0.7 or rng.random() < 0.5):
        centre = limits.centre + rng.uniform(-0.5, 0.5) * (limits.width - width) * rng.integers(2)
        samples = receiver.unit_power(receiver.filtered(rng, samples, Band.around(centre, width)))
    if is_audio:
        samples = samples.real.astype(np.complex64)
    elif fault == "coarse":
        parts = samples.view(np.float32) * log_uniform(rng, 0.3, 1.2) + rng.choice(
            [0, 0.5, rng.random()]
        )
        samples = np.floor(parts).astype(np.float32).view(np.complex64)
    elif fault == "drift":
        turns = log_uniform(rng, 1, 30)
        drift = wander(rng, length, turns) + 1j * wander(rng, length, turns)
        samples += (log_uniform(rng, 0.05, 2) * (drift + 5)).astype(np.complex64)
    else:
        samples = receiver.digitised(rng, samples, 1.5)
    return Scene(samples, limits, 0, length, limits)
