"""The old classes' windows for a further stage: those a state stores, and those it regenerates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from paralimr_training.datasets.examples import Examples
from paralimr_training.network.paralimr_network import Network
from paralimr_training.progress import progress_bar
from paralimr_training.state.learning_state import Features, LearningState
from paralimr_training.synthesis.presets import PRESETS

HELD_OUT_PER_CLASS = 120
FEATURES_PER_CLASS = 144
"""A linear head has no use for more."""


class Recalled(NamedTuple):
    memory: Examples
    """Exemplars to replay. No stage has trained on the others."""
    validation: Examples
    test: Examples


def recall(state: LearningState, per_class: int, seed: Sequence[int]) -> Recalled:
    pairs = zip(_generated(state, per_class, seed), _stored(state, per_class), strict=True)
    return Recalled(*(generated.joined(stored) for generated, stored in pairs))


def recall_features(state: LearningState, seed: Sequence[int]) -> tuple[Features, Features]:
    """Those of the generated classes, and of the stored windows."""

    def of(recalled: Recalled) -> Features:
        return Features(*(features_of(state.network, e) for e in (recalled.memory, recalled.test)))

    generated = state.generated_features or of(_generated(state, FEATURES_PER_CLASS, seed))
    return generated, of(_stored(state, FEATURES_PER_CLASS))


def features_of(network: Network, examples: Examples) -> Examples:
    return examples._replace(windows=network.features(examples.windows).cpu())


def _stored(state: LearningState, per_class: int) -> Recalled:
    memory = state.memory if per_class else state.memory.take(slice(0))
    return Recalled(memory, *(state.held_out.take(slice(first, None, 2)) for first in (0, 1)))


def _generated(state: LearningState, per_class: int, seed: Sequence[int]) -> Recalled:
    if state.generated is None:
        return Recalled(*[state.memory.take(slice(0))] * 3)
    preset, window = PRESETS[state.generated.preset], state.network.architecture.window
    names = [name for name in preset.CLASSES if name in state.generated.classes]
    label_of = torch.tensor([state.classes.index(n) if n in names else -1 for n in preset.CLASSES])
    # Past the seeds that `generate` takes, so that none of these windows was in a dataset.
    seeds = (1 << 32) + np.random.SeedSequence(seed).generate_state(3).astype(np.int64)
    all_snrs = [snr for snr in preset.SNR_LABELS if snr >= preset.LOWEST_USEFUL_SNR]
    clear_snrs = [snr for snr in all_snrs if snr >= preset.LOWEST_CLEAR_SNR]
    wanted = (
        (per_class, all_snrs),
        (HELD_OUT_PER_CLASS // 3, all_snrs),
        (HELD_OUT_PER_CLASS, clear_snrs),
    )
    parts, sizes = [], [-(-count // len(snrs)) for count, snrs in wanted]
    total = len(names) * sum(
        size * len(snrs) for size, (_, snrs) in zip(sizes, wanted, strict=True)
    )
    with progress_bar("recalling old classes", total) as advance:
        for size, (_, snrs), part_seed in zip(sizes, wanted, seeds.tolist(), strict=True):
            blocks = []
            for block in preset.blocks(size, part_seed, snrs, names) if size else ():
                blocks.append(block)
                advance(len(block.labels), None)
            windows, labels, levels = Examples.from_blocks(blocks, window)
            parts.append(Examples(windows, label_of[labels], levels))
    return Recalled(*parts)
