"""Finding the band of the strongest signal, by zooming in on it."""

import itertools
from typing import NamedTuple

import numpy as np

from paralimr.front_end import statistics
from paralimr.front_end.band import Band
from paralimr.front_end.humps import Hump, PowerSpectrum
from paralimr.front_end.sidebands import find_sidebands
from paralimr.front_end.spectrum import Spectrum

MIN_WIDTH = 0.00115
"""About 1,000 samples a symbol. Narrower signals are treated as if they were this wide."""
MIN_VIEW_SAMPLES = 160
MAX_PARTNERS = 12
LOYALTY = 4.0
"""Another signal must be this many times stronger to take the place of the one being followed."""


class Signal(NamedTuple):
    band: Band
    room: Band
    """How far a filter can open before it lets a neighbour in."""
    power: float
    noise_density: float
    is_line: bool
    carrier: Band | None
    has_amplitude_sidebands: bool = False

    @property
    def snr_db(self) -> float | None:
        """None where the floor is too low to be noise, and must be a filter's stop band."""
        ratio = self.power / (self.noise_density * max(self.band.width, MIN_WIDTH))
        return float(10 * np.log10(ratio)) if ratio < 1e6 else None


def strongest_signal(spectrum: Spectrum, limits: Band, followed: Band | None) -> Signal | None:
    """None if the spectrum is flat within `limits`."""
    signal, faint_partners = _zoom(spectrum, limits, followed, with_faint=False)
    # Faint partners are a bare carrier's sidebands, but a modulated signal's clipping products.
    if signal and signal.is_line and faint_partners:
        signal = _zoom(spectrum, limits, followed, with_faint=True)[0]
    if signal is None or signal.carrier is None:
        return signal
    width = max(signal.band.width, 4 * MIN_WIDTH, 100 / len(spectrum))
    carrier = spectrum.peak_within(signal.carrier)
    sidebands = find_sidebands(spectrum, carrier, width, signal.room)
    if sidebands is None or sidebands.width < 1.5 * signal.band.width:
        return signal
    band = Band.around(carrier, sidebands.width)
    return signal._replace(
        band=band, is_line=False, has_amplitude_sidebands=sidebands.vary_amplitude
    )


def _zoom(
    spectrum: Spectrum, limits: Band, followed: Band | None, with_faint: bool
) -> tuple[Signal | None, bool]:
    signal, view, faint_partners = None, limits, False
    while len(spectrum) * view.width >= 32:
        powers = PowerSpectrum(spectrum.view(view))
        search = _Search(spectrum, powers, followed, with_faint)
        closer = search.best(signal.band if signal else None)
        faint_partners |= search.left_faint_partners
        if closer is None:
            break
        signal = closer._replace(room=closer.room.within(signal.room if signal else limits))
        width = max(5 * signal.band.width, 12 * powers.bin_width, MIN_VIEW_SAMPLES / len(spectrum))
        if width > 0.4 * view.width:
            break
        view = Band.around(signal.band.centre, width).within(limits)
    return signal, faint_partners


class _Search:
    """One magnification."""

    def __init__(
        self, spectrum: Spectrum, powers: PowerSpectrum, followed: Band | None, with_faint: bool
    ) -> None:
        self.spectrum, self.powers, self.followed = spectrum, powers, followed
        self.with_faint, self.left_faint_partners = with_faint, False

    def best(self, seen_before: Band | None) -> Signal | None:
        floor = self.powers.floor
        humps = self.powers.humps(floor)
        main = self._favourite(humps, seen_before)
        if main is None:
            return None
        while True:
            parts, excursions = self._with_partners(main, humps)
            stands_alone = sum(part.power for part in parts) < 1.25 * main.power
            if not (higher := stands_alone and self._on_pedestal(main, floor, seen_before)):
                break
            floor, humps, main = higher
        if stands_alone and not self.with_faint:
            parts, self.left_faint_partners = [main, *excursions], len(parts) > 1 + len(excursions)
        if self._floor_is_sidebands(parts, floor):
            floor /= 4
            parts = humps = [Hump(0, len(self.powers.powers), float(self.powers.powers.sum()), 1)]
        band, is_line, carrier = self.powers.occupied(parts, floor, self._is_steady)
        is_line = is_line and self._is_steady(band)
        low, high = band.centre - 0.5, band.centre + 0.5
        for hump in humps:
            if hump not in parts and hump.power > main.power / 100:
                edges = self._band(hump)
                if edges.centre < band.low:
                    low = max(low, min(edges.high, band.low))
                elif edges.centre > band.high:
                    high = min(high, max(edges.low, band.high))
        power = sum(part.power for part in parts)
        return Signal(band, Band(low, high), power, floor / self.powers.bin_width, is_line, carrier)

    def _band(self, hump: Hump) -> Band:
        return self.powers.band(hump.first, hump.end)

    def _favourite(self, humps: list[Hump], seen_before: Band | None) -> Hump | None:
        def score(hump: Hump) -> float:
            band, weight = self._band(hump), 1.0
            if hump.contrast < 2.5:
                weight /= 30  # more likely ripple in the receiver's filter
            if self.followed and band.low <= self._near(band, self.followed.centre) <= band.high:
                weight *= LOYALTY
            is_narrow = hump.end - hump.first < 12 and band.low < 0 < band.high
            if is_narrow and not self.spectrum.keeps_dc and hump.power < abs(self.spectrum.dc) ** 2:
                weight /= 100  # the wander of a DC spike
            return weight * hump.power

        if seen_before:
            humps = [hump for hump in humps if self._band(hump).overlaps(seen_before)]
        return max(humps, key=score, default=None)

    @staticmethod
    def _near(band: Band, frequency: float) -> float:
        return frequency + round(band.centre - frequency)

    def _samples(self, span: Band, bands: list[Band]) -> np.ndarray:
        """While the signal is on: silence that two parts share would make them look related."""
        samples = self.spectrum.cut(span.centre, min(1.0, span.width), bands).samples
        start, end = (int(share * len(samples)) for share in self.powers.loud_span)
        return samples[start:end] if end - start >= 8 else samples

    def _is_steady(self, band: Band) -> bool:
        span = Band.around(band.centre, max(2 * band.width, 64 / len(self.spectrum)))
        return statistics.kurtosis(self._samples(span, [span])) < 1.25

    def _on_pedestal(
        self, hump: Hump, floor: float, seen_before: Band | None
    ) -> tuple[float, list[Hump], Hump] | None:
        """If `hump` is filtered noise with signals on it: its level, those, and the best one."""
        level = self.powers.shoulder(hump) if hump.end - hump.first >= 12 else None
        if level is None or level < 1.2 * floor:
            return None
        humps = self.powers.humps(level, hump.first, hump.end)
        if (main := self._favourite(humps, seen_before)) is None:
            return None
        whole = self._band(hump)
        edges = [hump.first, *(edge for h in humps for edge in (h.first, h.end)), hump.end]
        between = [self.powers.band(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]
        top, rest = self._samples(whole, [*map(self._band, humps)]), self._samples(whole, between)
        cycles = len(rest) * sum(band.width for band in between) / whole.width
        # A long hump over half the band, or with a cliff round it, is the receiver's own filter.
        is_filter = (whole.width > 0.45 or level > 1e4 * floor) and cycles > 2000
        slack, most_kurtosis = (0.35, 4) if is_filter else (0.15, 2.15 + 2 / (cycles + 1) ** 0.5)
        least_kurtosis = 1.7 if is_filter else 1.85  # a limiter steadies even noise
        if cycles < 150 or not least_kurtosis < statistics.kurtosis(rest) < most_kurtosis:
            return None
        if abs(statistics.coupling(top, rest) - 1) > slack:
            return None
        # Fading raises parts of an OFDM signal too, but those are wide and as Gaussian as the rest.
        if main.end - main.first > 0.15 * (hump.end - hump.first):
            own = self._samples(self._band(main), [self._band(main)])
            if statistics.distance_from_gaussian(own) < 0.12:
                return None
        return level, humps, main

    def _floor_is_sidebands(self, parts: list[Hump], floor: float) -> bool:
        """Keying as fast as the view is wide leaves only a carrier standing out of the spectrum."""
        size, power = len(self.powers.powers), sum(part.power for part in parts)
        if not 0.1 * power < floor * size < 4 * power:
            return False
        first, end = min(part.first for part in parts), max(part.end for part in parts)
        if 8 * self.powers.smooth[first:end].max() < power:
            return False
        whole, band = self.powers.band(0, size), self.powers.band
        rest = self._samples(whole, [band(0, first), band(end, size)])
        top = self._samples(whole, [band(first, end)])
        return statistics.coupling(top, rest) > 1.12 + 1 / len(rest) ** 0.5

    def _with_partners(self, main: Hump, humps: list[Hump]) -> tuple[list[Hump], list[Hump]]:
        """Add the humps that are the same transmitter: FSK's other tones, a carrier's sidebands.

        Also list those that take turns with the rest, as clipping products never do.
        """
        has_carrier = 5 * self.powers.smooth[main.first : main.end].max() > main.power
        weakest = main.power * (3e-4 if has_carrier else 0.02)
        others = [hump for hump in humps if hump != main and hump.power > weakest]
        others = sorted(others, key=lambda hump: -hump.power)[:MAX_PARTNERS]
        if not others:
            return [main], []
        bands = self._widened(sorted([main, *others]))
        span = Band(min(bands.values()).low, max(bands.values()).high)
        parts, joined = [main], self._samples(span, [bands[main]])
        excursions: list[Hump] = []
        doubtful: list[tuple[Hump, np.ndarray]] = []
        for hump in sorted(others, key=lambda hump: bands[hump].distance(bands[main])):
            latest = (hump, self._samples(span, [bands[hump]]))
            # An echo or Manchester code parts one signal into halves that are only weakly coupled.
            touches = any(max(hump.first - p.end, p.first - hump.end) <= 2 for p in parts)
            # One sideband alone looks independent of its carrier, so try it with the last ones too.
            for group in ([latest], *([earlier, latest] for earlier in doubtful[-2:])):
                added = sum((samples for _, samples in group[1:]), group[0][1])
                if abs(statistics.coupling(joined, added) - 1) > (0.11 if touches else 0.22):
                    if statistics.take_turns(joined, added):
                        excursions += [member for member, _ in group]
                    parts += [member for member, _ in group]
                    joined = joined + added
                    doubtful = [entry for entry in doubtful if entry[0] not in parts]
                    break
            else:
                doubtful.append(latest)
        return parts, excursions

    def _widened(self, humps: list[Hump]) -> dict[Hump, Band]:
        """Each hump's band with some of its skirts, which carry the edges of its keying."""
        middles = [(one.end + other.first) / 2 for one, other in itertools.pairwise(humps)]
        limits = itertools.pairwise([0, *middles, len(self.powers.powers)])
        return {
            hump: self.powers.band(
                max(low, 2 * hump.first - hump.end), min(high, 2 * hump.end - hump.first)
            )
            for hump, (low, high) in zip(humps, limits, strict=True)
        }
