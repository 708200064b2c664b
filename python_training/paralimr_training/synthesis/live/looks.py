"""Whole looks at random transmissions, from a few dozen symbols to tens of thousands."""

import numpy as np

from paralimr.recognition.tuning import Look
from paralimr.thresholds import LONG_LOOK_CYCLES
from paralimr_training.synthesis.live.emission import log_uniform, pick
from paralimr_training.synthesis.live.scenes import make_scene
from paralimr_training.synthesis.live.windows import look_at_scene, shows

LENGTHS = ((60, 400), (400, 3000), (3000, 10_000), (10_000, LONG_LOOK_CYCLES))
LONG_CYCLES = 5000
"""Only a look this long can name a signal that is as weak as the noise."""


def make_look(rng: np.random.Generator, name: str) -> Look:
    while True:
        cycles = int(log_uniform(rng, *pick(rng, LENGTHS, (2, 5.2, 2, 1.5))))
        is_weak = rng.random() < (0.7 if cycles > LONG_CYCLES else 0.15)
        snr_db = rng.uniform(-2.5, 6) if is_weak else rng.triangular(4, 17, 45)
        scene = make_scene(rng, name, snr_db, cycles)
        look = look_at_scene(rng, scene)
        if look and any(shows(scene, *span) for span in look.window_spans):
            return look
