"""Why a stage's result should not be used, from its choices on held-out windows."""

from collections.abc import Container, Iterator, Sequence

import numpy as np

from paralimr.labels import NOISE, UNKNOWN

MIN_NEW_ACCURACY = 0.7
MAX_TAKEN_SHARE, MAX_LOST_SHARE = 0.1, 0.2
"""Of an old class's windows: the most that a new label may take, and that it may lose to the old.
Neighbours such as 64QAM and MQAM trade a tenth of theirs in any stage."""


def objections(
    classes: Sequence[str],
    old_count: int,
    taught: Sequence[str],
    broad: Container[str],
    labels: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
) -> Iterator[tuple[str, str]]:
    """Each is the label to blame, if any, and why. A label may take its likeness from `broad`."""

    def share(choices: np.ndarray, label: int) -> float:
        return int((choices == label).sum()) / max(1, len(choices))

    old = [n for n in range(old_count) if classes[n] not in broad and classes[n] not in taught]
    for name in taught:
        own = after[labels == (label := classes.index(name))]
        if label >= old_count and share(own, label) < MIN_NEW_ACCURACY:
            rival = classes[int(np.bincount(own[own != label]).argmax())]
            yield name, _too_alike(name, rival, 1 - share(own, label), name, rival)
        for number in old:
            taken = share(after[(labels == number) & (before == number)], label)
            if taken > (MAX_TAKEN_SHARE if label >= old_count else MAX_LOST_SHARE):
                yield name, _too_alike(name, classes[number], taken, classes[number], name)
    for number in old:
        lost = share(before[labels == number], number) - share(after[labels == number], number)
        if lost > MAX_LOST_SHARE:
            yield "", f"{classes[number]} would lose {lost:.0%} of its windows"


def _too_alike(new: str, rival: str, share: float, truth: str, called: str) -> str:
    advice = f"if it is {rival}, add it under that label"
    if rival in (NOISE, UNKNOWN):
        advice = "record it for longer or closer"
    mistake = f"{share:.0%} of {truth} would be called {called}"
    return f"{new} cannot be told from {rival}: {mistake}; {advice}"
