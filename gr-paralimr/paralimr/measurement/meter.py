"""From the looks at one signal to its figures."""

from collections import deque

import numpy as np

from paralimr import thresholds
from paralimr.class_facts import ClassFacts
from paralimr.dsp.statistics import weighted_median
from paralimr.measurement.looks import figures_of
from paralimr.measurement.units import Figures
from paralimr.recognition.tuning import Look


class Meter:
    """It measures ever fewer of a signal's looks, and starts again when the class calls for it."""

    def __init__(self) -> None:
        self._method: tuple[str | None, int | None] | None = None
        self._count = 0
        self._measured: deque[tuple[Figures, float]] = deque(maxlen=thresholds.KEPT_MEASUREMENTS)
        self._places: deque[tuple[float, float, float]] = deque(maxlen=thresholds.DRIFT_LOOKS)
        self.figures: Figures = {}

    def add(self, look: Look, facts: ClassFacts, is_clipped: bool) -> None:
        if self._method != (method := (facts.modulates, facts.tones)):
            self._method, self._count, self.figures = method, 0, {}
            self._measured.clear()
        if look.is_line and facts.pauses_as_carrier:
            return
        middle = (look.bursts[0][0] + look.bursts[-1][1]) / 2
        self._places.append((middle, look.band.centre, look.band.width))
        self._count += 1
        self.figures.pop("drift", None)
        if self._count.bit_count() == 1 or not self._count % thresholds.MEASURING_LOOKS:
            self._measure(look, facts, is_clipped)
        is_wandering = facts.modulates == "sideband"  # as the band of speech is by itself
        if not is_wandering and (drift := self._drift()):
            self.figures["drift"] = drift

    @property
    def may_drift(self) -> bool:
        """Two looks have found it in different places, and only a third can tell why."""
        if len(self._places) != 2:
            return False
        (_, before, width), (_, after, _) = self._places
        return abs(after - before) > thresholds.DRIFT_SHARE * width

    def _measure(self, look: Look, facts: ClassFacts, is_clipped: bool) -> None:
        self._measured.append((figures_of(look, facts, is_clipped), look.cycles))
        self.figures = {}
        for name in dict.fromkeys(name for figures, _ in self._measured for name in figures):
            values = [
                (figures[name], weight) for figures, weight in self._measured if name in figures
            ]
            is_peak = name == "deviation" and facts.pauses_as_carrier
            self.figures[name] = max(values)[0] if is_peak else weighted_median(values)
        if rate := self.figures.get("symbol_rate"):
            rates = [(f["symbol_rate"], w) for f, w in self._measured if "symbol_rate" in f]
            same = sum(w for own, w in rates if abs(own / rate - 1) < thresholds.RATE_AGREEMENT)
            if same < thresholds.AGREEING_SHARE * sum(w for _, w in rates):
                del self.figures["symbol_rate"]

    def _drift(self) -> float | None:
        if len(self._places) < 3:
            return None
        times, centres, widths = np.array(self._places).T
        times, centres = times - times.mean(), centres - centres.mean()
        slope = float(times @ centres / (times @ times + 1e-9))
        moved = abs(slope) * np.ptp(times)
        scatter = np.abs(centres - slope * times).max()
        least = max(thresholds.DRIFT_SHARE * widths.mean(), thresholds.DRIFT_SCATTERS * scatter)
        return slope if moved > least else None
