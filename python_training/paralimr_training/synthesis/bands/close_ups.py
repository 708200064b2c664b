"""One signal as people record it: tuned exactly, overdriven, filling the band, or cut short.

Such recordings are common, and among random bands they are rare.
"""

from collections.abc import Callable

import numpy as np

from paralimr.detection.grid import BINS
from paralimr.detection.spectrograms import FRAME
from paralimr.dsp.band import Band
from paralimr_training.synthesis.bands import faults, stations, waveforms
from paralimr_training.synthesis.bands.scenes import BandScene, Radio
from paralimr_training.synthesis.bands.stations import Station
from paralimr_training.synthesis.live import analogue, digital, multicarrier, shift_keying
from paralimr_training.synthesis.live.emission import log_uniform, pick

Spans = list[tuple[int, int]]
DC_WIDTH = 6 / BINS
"""A line at the centre that is no wider could be a wandering DC offset."""
_GAUSSIAN = (analogue.noise_like, multicarrier.ofdm)
_SPEECH = (analogue.am, analogue.fm, waveforms.spoken_am, waveforms.spoken_fm)


class _CloseUp:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._radio = rng, Radio(rng, is_audio=False)
        self._frames = pick(rng, (1, 2, 4), (5, 2, 1))
        is_short = self._frames == 1 and rng.random() < 0.6
        self._last_share = log_uniform(rng, 0.03, 1) if is_short else 1.0
        self._length = int((self._frames - 1 + self._last_share) * FRAME)
        self._passband = self._radio.passband

    def speech_at_the_centre(self) -> BandScene:
        rng, width = self._rng, self._width(0.004, 0.9)
        centre = pick(rng, (0.0, rng.normal(0, 0.05 * width)), (3, 1))
        spans = self._steady() if rng.random() < 0.6 else self._once(width)
        transmitter = pick(rng, _SPEECH, (2, 2, 1, 1))
        station = self._station(transmitter, Band.around(centre, width), spans, rng.uniform(8, 45))
        scene = self._received([station._replace(is_at_dc=not centre)])
        return scene._replace(boxes=[box for box in scene.boxes if box.width > DC_WIDTH])

    def brief_carrier(self) -> BandScene:
        """Bare, or with sidebands that hardly show."""
        rng, width = self._rng, self._width(0.005, 0.6)
        transmitter = pick(rng, (*_SPEECH, waveforms.carrier), (4, 1, 1, 1, 1))
        band, snr_db = self._anywhere(width), rng.uniform(0, 25)
        return self._received([self._station(transmitter, band, self._once(width), snr_db)])

    def overdriven(self) -> BandScene:
        rng, width = self._rng, self._width(0.003, 0.5)
        transmitter = pick(rng, (digital.ook, shift_keying.fsk2, self._any(width)), (3, 1, 1))
        snr_db = rng.uniform(15, 40) - 10 * np.log10(width)
        station = self._station(transmitter, self._anywhere(width), self._keyed(width), snr_db)
        scene = self._received([station])
        return scene._replace(samples=faults.overdriven(rng, scene.samples))

    def filling_the_band(self) -> BandScene:
        rng, width = self._rng, self._width(0.4, 1)
        kinds = (waveforms.sounding, multicarrier.cell, waveforms.wide_slow_fsk, shift_keying.fsk2)
        transmitter = pick(rng, (*kinds, self._any(width)), (2, 3, 1, 1, 3))
        is_steady = transmitter not in _GAUSSIAN and rng.random() < 0.5
        spans = self._steady() if is_steady else self._keyed(width)
        band = Band.around(self._passband.centre + rng.normal(0, 0.02 * width), width)
        return self._received([self._station(transmitter, band, spans, rng.uniform(5, 35))])

    def like_a_filter(self) -> BandScene:
        """Flat and noise-like, as the floor inside a narrow filter is. But that lies on a far
        deeper one, and never starts or stops."""
        rng, width = self._rng, self._width(0.03, 0.35)
        band = pick(
            rng, (Band.around(rng.normal(0, 0.3 * width), width), self._anywhere(width)), (3, 1)
        )
        start, stop = (rng.uniform(0, 0.6, 2) ** 2 * (1, -1) + (0, 1)) * self._length
        spans = pick(rng, ([(int(start), int(stop) + 1)], self._steady()), (3, 1))
        snr_db = rng.uniform(6, 33 if spans == self._steady() else 45)
        return self._received([self._station(pick(rng, _GAUSSIAN, (1, 1)), band, spans, snr_db)])

    def keyed_at_the_centre(self) -> BandScene:
        rng, width = self._rng, self._width(0.003, 0.5)
        band = Band.around(0, max(width, 2 * DC_WIDTH))
        spans = self._steady() if rng.random() < 0.5 else self._once(width)
        return self._received([self._station(digital.ook, band, spans, rng.uniform(10, 45))])

    def cells(self) -> BandScene:
        """Side by side, so that the edges of the band cut through the outer ones."""
        rng, width = self._rng, self._width(0.25, 0.7)
        middle, spacing = rng.normal(0, 0.1 * width), width * rng.uniform(1.08, 1.25)
        bands = [Band.around(middle + place * spacing, width) for place in range(-2, 3)]
        return self._received(
            [
                self._station(multicarrier.cell, band, self._steady(), rng.uniform(8, 30))
                for band in bands
                if band.within(self._passband).width > 0.1 * width
            ]
        )

    def alone(self) -> BandScene:
        rng, width = self._rng, self._width(0.002, 0.5)
        transmitter = pick(rng, (self._any(width), waveforms.sounding), (9, 1))
        band, snr_db = self._anywhere(width), rng.uniform(3, 45)
        return self._received([self._station(transmitter, band, self._keyed(width), snr_db)])

    def _width(self, least: float, most: float) -> float:
        """From shares of the passband. The recording lasts at least 60 of its cycles."""
        return max(self._passband.width * log_uniform(self._rng, least, most), 60 / self._length)

    def _anywhere(self, width: float) -> Band:
        """But where it could be a DC offset."""
        centre = self._rng.uniform(*self._passband) * max(0, 1 - width / self._passband.width / 2)
        return Band.around(centre + np.sign(centre) * DC_WIDTH, width)

    def _any(self, width: float) -> waveforms.Transmitter:
        return waveforms.any_transmitter(self._rng, width)

    def _steady(self) -> Spans:
        return [(0, self._length)]

    def _once(self, width: float) -> Spans:
        duration = int(min(log_uniform(self._rng, 50, 2000) / width, 0.9 * self._length))
        start = int(self._rng.integers(self._length - duration))
        return [(start, start + duration)]

    def _keyed(self, width: float) -> Spans:
        spans = stations.keying(self._rng, self._length, width)
        return spans if spans and spans != self._steady() else self._once(width)

    def _station(
        self, transmitter: waveforms.Transmitter, band: Band, spans: Spans, snr_db: float
    ) -> Station:
        emission = transmitter(self._rng, stations.cycles_of(band.width, self._length))
        return stations.on_the_air(
            self._rng, emission, spans, self._frames, band.centre, band.width, snr_db
        )

    def _received(self, on_air: list[Station]) -> BandScene:
        return self._radio.receive(on_air, self._frames).cut_short(self._last_share)


_ODDS: dict[Callable[[_CloseUp], BandScene], float] = {
    _CloseUp.speech_at_the_centre: 2.5,
    _CloseUp.brief_carrier: 2,
    _CloseUp.overdriven: 2,
    _CloseUp.filling_the_band: 3.5,
    _CloseUp.like_a_filter: 3.5,
    _CloseUp.keyed_at_the_centre: 0.5,
    _CloseUp.cells: 0.5,
    _CloseUp.alone: 2,
}


def make_close_up(rng: np.random.Generator) -> BandScene:
    return pick(rng, list(_ODDS), list(_ODDS.values()))(_CloseUp(rng))
