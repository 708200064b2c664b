"""A few frames of a whole band, and the box of each signal in each frame."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import FRAME
from paralimr.dsp.band import Band
from paralimr_training.synthesis import pulses
from paralimr_training.synthesis.bands import faults, stations
from paralimr_training.synthesis.bands.planner import Planner
from paralimr_training.synthesis.bands.stations import Box, Station
from paralimr_training.synthesis.live.emission import log_uniform, pick

PASSED_GAIN = 0.15
"""Stations lie where the receiver's filter leaves this much of their power."""


class BandScene(NamedTuple):
    samples: np.ndarray
    boxes: list[Box]
    is_audio: bool
    zoom: int

    def cut_short(self, share: float) -> "BandScene":
        """As a recording that ends after this share of its last frame."""
        last = len(self.samples) // (self.zoom * FRAME) - 1
        kept = [box for box in self.boxes if box.frame < last]
        for box in self.boxes:
            if box.frame == last and box.start < share:
                stop = min(box.stop, share)
                seen = (stop - box.start) / (box.stop - box.start)
                kept.append(box._replace(stop=stop, deflection=box.deflection * seen**0.5))
        end = int((last + share) * self.zoom * FRAME)
        return self._replace(samples=self.samples[:end], boxes=kept)


def make_band(
    rng: np.random.Generator, is_empty: bool = False, frames: int = 0, zoom: int = 1
) -> BandScene:
    """With `zoom`, each frame is that many times longer, and signals may be that much narrower."""
    frames = frames or pick(rng, (1, 2, 4, 8), (4, 3, 2.5, 1) if zoom == 1 else (4, 3, 0.5, 0))
    radio = Radio(rng, zoom == 1 and rng.random() < 0.24, zoom)
    planner = Planner(rng, frames * zoom, zoom, *radio.passband)
    on_air = [] if is_empty or rng.random() < 0.14 else list(planner.stations())
    scene = radio.receive(on_air, frames)
    is_short = frames <= 2 and rng.random() < 0.4
    return scene.cut_short(log_uniform(rng, 0.03, 1)) if is_short else scene


class Radio:
    """A random receiver, with its filter, its noise and its faults."""

    def __init__(self, rng: np.random.Generator, is_audio: bool, zoom: int = 1) -> None:
        self._rng, self._is_audio, self._zoom = rng, is_audio, zoom
        self._gain = faults.passband(rng, is_audio, zoom > 1)
        self._density = np.ones(BINS) if is_audio else faults.floor_density(rng)
        self._last_floor = faults.floor_after(rng, self._gain, is_audio)
        self.passband = Band(*faults.FREQUENCIES[self._gain > PASSED_GAIN][[0, -1]])

    def receive(self, on_air: list[Station], frames: int) -> BandScene:
        rng, gain, length = self._rng, self._gain, frames * self._zoom * FRAME
        bins = _noise_spectrum(rng, self._density, length)
        wraps = not self._is_audio and rng.random() < 0.3
        for station in on_air:
            stations.add_to_spectrum(station, bins, wraps)
        if (interference := faults.interference(rng, length)).any():
            bins += fft.fftshift(fft.fft(interference, norm="forward"))
        places = np.arange(length) / length * BINS
        bins *= np.interp(places, np.arange(BINS), gain**0.5).astype(np.float32)
        samples = faults.with_gain_changes(rng, _from_spectrum(bins))
        samples += _from_spectrum(_noise_spectrum(rng, self._last_floor, length))
        if not self._is_audio:
            samples = faults.with_mixer_faults(rng, samples)
        clean = samples.real.astype(np.complex64) if self._is_audio else samples
        samples = faults.converted(rng, clean.copy())
        if self._is_audio:
            samples.imag = 0
        floor = gain * (self._density + np.var(interference)) + self._last_floor
        response = gain / (floor + np.var(samples - clean))
        boxes = [box for s in on_air for box in stations.boxes_of(s, frames, response, self._zoom)]
        if self._is_audio:
            boxes += [box._replace(centre=-box.centre) for box in boxes]
        return BandScene(faults.with_dropouts(rng, samples), boxes, self._is_audio, self._zoom)


def _noise_spectrum(rng: np.random.Generator, density: np.ndarray, length: int) -> np.ndarray:
    by_bin = np.sqrt(density / length).astype(np.float32)
    return pulses.white_noise(rng, length) * np.repeat(by_bin, length // BINS)


def _from_spectrum(bins: np.ndarray) -> np.ndarray:
    return fft.ifft(fft.ifftshift(bins), norm="forward")
