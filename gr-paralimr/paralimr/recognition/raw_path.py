"""Recognition with tuning off: the stream is cut into windows as it comes."""

import numpy as np

from paralimr.details import Details
from paralimr.engines import Engine
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
from paralimr.stream import Clock
from paralimr.verdict import Verdict
from paralimr.windows import as_planes, softmax

SMOOTHING_REACH = 7
_CLASSIFIED, _SILENT, _NOT_FINITE = 0, 1, 2


class RawPath:
    """Gives each window its own verdict or, for changes only, the mean over its neighbours.

    Looking ahead as far as behind puts a change of label where the signal changed.
    """

    def __init__(
        self,
        card: ModelCard,
        engine: Engine,
        changes_only: bool,
        start: int,
        clock: Clock | None,
        gives_details: bool,
    ) -> None:
        self._card, self._engine, self._clock = card, engine, clock
        self._changes_only, self._gives_details = changes_only, gives_details
        self._reach = SMOOTHING_REACH if changes_only else 0
        self._labels = (*card.classes, NOISE, UNKNOWN)
        self.resume_at(start)

    def resume_at(self, start: int) -> None:
        self.settled = start
        self._partial = np.empty(0, np.complex64)
        # `_reach` rows of history, then a row for each window that has no verdict yet.
        self._probabilities = np.zeros((self._reach, len(self._card.classes)), np.float32)
        self._states = np.empty(0, np.int8)
        self._windows: list[np.ndarray] = []
        """Those without a verdict yet, if details are wanted."""
        self._last_choice = -1

    def push(self, samples: np.ndarray) -> list[Verdict]:
        if len(self._partial):
            samples = np.concatenate([self._partial, samples])
        whole = len(samples) - len(samples) % self._card.window
        self._partial = samples[whole:].copy()
        if whole:
            self._classify(samples[:whole].reshape(-1, self._card.window))
        return self._decide()

    def flush(self) -> list[Verdict]:
        self._probabilities = np.pad(self._probabilities, ((0, self._reach), (0, 0)))
        return self._decide()

    def _classify(self, windows: np.ndarray) -> None:
        # An int8 graph answers NaN with finite logits, so the input has to be screened.
        parts = windows.view(np.float32)
        peaks = np.einsum("ij,ij->i", parts, parts)  # quick, but it overflows and underflows
        doubtful = ~(np.isfinite(peaks) & (peaks >= np.finfo(np.float32).tiny))
        peaks[doubtful] = np.abs(parts[doubtful]).max(axis=1)
        states = np.full(len(windows), _CLASSIFIED, np.int8)
        states[peaks < np.finfo(np.float32).tiny] = _SILENT
        states[~np.isfinite(peaks)] = _NOT_FINITE
        usable = np.flatnonzero(states == _CLASSIFIED)
        probabilities = np.zeros((len(windows), len(self._card.classes)), np.float32)
        if len(usable):
            chosen = windows if len(usable) == len(windows) else windows[usable]
            logits = self._engine.logits(as_planes(chosen))
            finite = np.isfinite(logits).all(axis=1)
            states[usable[~finite]] = _NOT_FINITE
            probabilities[usable[finite]] = softmax(logits[finite] / self._card.temperature)
        self._probabilities = np.concatenate([self._probabilities, probabilities])
        self._states = np.concatenate([self._states, states])
        if self._gives_details:
            self._windows += list(windows.copy())

    def _decide(self) -> list[Verdict]:
        count = len(self._probabilities) - 2 * self._reach
        if count <= 0:
            return []
        # Summed in a fixed order, so that chunk sizes cannot change the rounding.
        totals = self._probabilities[:count].copy()
        for shift in range(1, 2 * self._reach + 1):
            totals += self._probabilities[shift : shift + count]
        states = self._states[:count]
        choices = totals.argmax(axis=1)
        confidences = totals[np.arange(count), choices] / np.maximum(totals.sum(axis=1), 1e-9)
        for state, label, confidence in ((_SILENT, NOISE, 1.0), (_NOT_FINITE, UNKNOWN, 0.0)):
            choices[states == state] = self._labels.index(label)
            confidences[states == state] = confidence
        rows = np.arange(count)
        if self._changes_only:
            rows = np.flatnonzero(np.diff(choices, prepend=self._last_choice))
        window, first = self._card.window, self.settled
        self._last_choice = int(choices[-1])
        self._probabilities, self._states = self._probabilities[count:], self._states[count:]
        self.settled += count * window
        starts = (first + rows * window).tolist()
        times = map(self._clock.time_at, starts) if self._clock else [None] * len(starts)
        verdicts = [
            Verdict(self._labels[choice], confidence, start, window, time=time)
            for choice, confidence, start, time in zip(
                choices[rows].tolist(), confidences[rows].tolist(), starts, times, strict=True
            )
        ]
        if self._gives_details:
            for number, row in enumerate(rows.tolist()):
                if states[row] == _CLASSIFIED:
                    verdicts[number] = self._detailed(verdicts[number], totals[row], row)
            del self._windows[:count]
        return verdicts

    def _detailed(self, verdict: Verdict, totals: np.ndarray, row: int) -> Verdict:
        shares = dict(zip(self._card.classes, (totals / totals.sum()).tolist(), strict=True))
        whole = [(0, verdict.sample_count)]
        return verdict._replace(
            details=Details(shares, self._windows[row], verdict.sample_start, 1.0, whole)
        )
