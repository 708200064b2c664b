"""Recognition while the receiver is tuned away from the search band: there is nothing to say."""

import numpy as np

from paralimr.verdict import Verdict


class IdlePath:
    def __init__(self, start: int) -> None:
        self.settled = start

    def resume_at(self, start: int) -> None:
        self.settled = start

    def push(self, samples: np.ndarray) -> list[Verdict]:
        self.settled += len(samples)
        return []

    def flush(self) -> list[Verdict]:
        return []
