"""Whole looks at random transmissions, from a few dozen symbols to tens of thousands."""

import numpy as np

from paralimr.recognition.tuning import Look
from paralimr.thresholds import LONG_LOOK_CYCLES
from paralimr_training.synthesis.live import shift_keying
from paralimr_training.synthesis.live.emission import log_uniform, pick
from paralimr_training.synthesis.live.scenes import TRANSMITTERS, Transmitters, make_scene
from paralimr_training.synthesis.live.windows import look_at_scene, shows

LENGTHS = ((60, 400), (400, 3000), (3000, 10_000), (10_000, LONG_LOOK_CYCLES))
LONG_CYCLES = 5000
"""Only a look this long can name a signal that is as weak as the noise."""
CLOSE_CALLS: Transmitters = {
    "2FSK": shift_keying.narrow_fsk2,
    "GMSK": shift_keying.gmsk,
    "4FSK": shift_keying.narrow_fsk4,
}
"""When weak, these look alike in any one window. Only a long look tells them apart, and chance
alone draws too few of those to teach it."""


def make_look(rng: np.random.Generator, name: str) -> Look:
    return _look(rng, name, (2, 5.2, 2, 1.5), TRANSMITTERS)


def make_close_call(rng: np.random.Generator, name: str) -> Look:
    return _look(rng, name, (0, 0, 1, 3), CLOSE_CALLS)


def _look(
    rng: np.random.Generator, name: str, length_odds: tuple[float, ...], transmitters: Transmitters
) -> Look:
    while True:
        cycles = int(log_uniform(rng, *pick(rng, LENGTHS, length_odds)))
        is_weak = rng.random() < (0.7 if cycles > LONG_CYCLES else 0.15)
        snr_db = rng.uniform(-2.5, 6) if is_weak else rng.triangular(4, 17, 45)
        scene = make_scene(rng, name, snr_db, cycles, transmitters)
        look = look_at_scene(rng, scene)
        if look and any(shows(scene, *span) for span in look.window_spans):
            return look
