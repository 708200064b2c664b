"""Recognition with tuning off: the stream is cut into windows as it comes."""

import numpy as np

from paralimr.details import Details
from paralimr.engines import Engine
from paralimr.labels import NOISE, UNKNOWN
from paralimr.model_card import ModelCard
from paralimr.verdict import Verdict
from paralimr.windows import as_planes, softmax

SMOOTHING_REACH = 7
FIRST_VOTERS = np.array([True, False, True, False, True])
"""Which windows are classified at once, over and over: 9 of any 15, so a majority if they agree."""
MAJORITY = 0.501
"""Of the votes. It is over a half by more than rounding can make up."""
_USABLE, _SILENT, _NOT_FINITE = 0, 1, 2


class RawPath:
    """Gives each window its own verdict or, for changes only, the mean over its neighbours.

    Looking ahead as far as behind puts a change of label where the signal changed. Once a label has
    the majority of a window's neighbours, the rest cannot alter it, and need not be classified.
    """

    def __init__(
        self, card: ModelCard, engine: Engine, changes_only: bool, start: int, gives_details: bool
    ) -> None:
        self._card, self._engine = card, engine
        self._changes_only, self._gives_details = changes_only, gives_details
        self._reach = SMOOTHING_REACH if changes_only else 0
        self._labels = (*card.classes, NOISE, UNKNOWN)
        self.resume_at(start)

    def resume_at(self, start: int) -> None:
        self.settled, self._last_choice = start, -1
        # Each has a row for `_reach` windows of history, then for each that has no verdict yet.
        self._probabilities = np.zeros((self._reach, len(self._card.classes)), np.float32)
        self._states = np.full(self._reach, _SILENT, np.int8)
        self._has_voted = np.ones(self._reach, bool)
        self._held = np.zeros(self._reach * self._card.window, np.complex64)
        """Those windows' samples, and then any that do not fill one."""

    def push(self, samples: np.ndarray) -> list[Verdict]:
        window, known = self._card.window, len(self._states)
        samples = np.concatenate([self._held, samples])
        windows = samples[: len(samples) // window * window].reshape(-1, window)
        states = _states_of(windows[known:])
        self._states = np.concatenate([self._states, states])
        self._has_voted = np.concatenate([self._has_voted, states != _USABLE])
        blank = np.zeros((len(states), len(self._card.classes)), np.float32)
        self._probabilities = np.concatenate([self._probabilities, blank])
        turns = (self.settled // window + np.arange(len(windows))) % len(FIRST_VOTERS)
        self._classify(windows, FIRST_VOTERS[turns] | (not self._changes_only))
        count = max(0, len(windows) - 2 * self._reach)
        verdicts = self._decide(windows, count) if count else []
        self._states, self._has_voted = self._states[count:], self._has_voted[count:]
        self._probabilities = self._probabilities[count:]
        self._held = samples[count * window :].copy()
        self.settled += count * window
        return verdicts

    def flush(self) -> list[Verdict]:
        self._held = self._held[: len(self._states) * self._card.window]
        return self.push(np.zeros(self._reach * self._card.window, np.complex64))

    def _classify(self, windows: np.ndarray, is_wanted: np.ndarray) -> None:
        if len(rows := np.flatnonzero(is_wanted & ~self._has_voted)):
            logits = self._engine.logits(as_planes(windows[rows]))
            finite = np.isfinite(logits).all(axis=1)
            self._has_voted[rows], self._states[rows[~finite]] = True, _NOT_FINITE
            self._probabilities[rows[finite]] = softmax(logits[finite] / self._card.temperature)

    def _tally(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the next windows: their neighbours' votes, their choice, and its share of those."""
        # Summed in a fixed order, so that chunk sizes cannot change the rounding.
        totals = self._probabilities[:count].copy()
        for shift in range(1, 2 * self._reach + 1):
            totals += self._probabilities[shift : shift + count]
        span, states = np.ones(2 * self._reach + 1, np.float32), self._states[self._reach :][:count]
        votes = np.einsum("ij->i", totals) + np.convolve(~self._has_voted, span, "valid")
        choices = totals.argmax(axis=1)
        shares = totals[np.arange(count), choices] / np.maximum(votes, 1e-9)
        for state, label, share in ((_SILENT, NOISE, 1.0), (_NOT_FINITE, UNKNOWN, 0.0)):
            choices[states == state], shares[states == state] = self._labels.index(label), share
        return totals, choices, shares

    def _decide(self, windows: np.ndarray, count: int) -> list[Verdict]:
        totals, choices, shares = self._tally(count)
        rows = np.arange(count)
        if self._changes_only:
            # A verdict's confidence needs all the votes, and one may come after any open choice.
            is_open = shares < MAJORITY
            is_open[1:] |= is_open[:-1]
            is_open |= np.diff(choices, prepend=self._last_choice) != 0
            if is_open.any():
                self._classify(windows, np.convolve(is_open, np.ones(2 * self._reach + 1)) > 0)
                totals, choices, shares = self._tally(count)
            rows = np.flatnonzero(np.diff(choices, prepend=self._last_choice))
        window, first, self._last_choice = self._card.window, self.settled, int(choices[-1])
        verdicts = [
            Verdict(self._labels[choice], share, first + row * window, window)
            for row, choice, share in zip(
                rows.tolist(), choices[rows].tolist(), shares[rows].tolist(), strict=True
            )
        ]
        for number, row in enumerate(rows.tolist() if self._gives_details else ()):
            if self._states[own := self._reach + row] == _USABLE:
                verdicts[number] = self._detailed(verdicts[number], totals[row], windows[own])
        return verdicts

    def _detailed(self, verdict: Verdict, totals: np.ndarray, window: np.ndarray) -> Verdict:
        shares = dict(zip(self._card.classes, (totals / totals.sum()).tolist(), strict=True))
        whole = [(0, verdict.sample_count)]
        return verdict._replace(
            details=Details(shares, window.copy(), verdict.sample_start, 1.0, whole)
        )


def _states_of(windows: np.ndarray) -> np.ndarray:
    """An int8 graph answers NaN with finite logits, so the input has to be screened."""
    parts = windows.view(np.float32)
    peaks = np.einsum("ij,ij->i", parts, parts)  # quick, but it overflows and underflows
    doubtful = ~(np.isfinite(peaks) & (peaks >= np.finfo(np.float32).tiny))
    peaks[doubtful] = np.abs(parts[doubtful]).max(axis=1)
    states = np.full(len(windows), _USABLE, np.int8)
    states[peaks < np.finfo(np.float32).tiny] = _SILENT
    states[~np.isfinite(peaks)] = _NOT_FINITE
    return states
