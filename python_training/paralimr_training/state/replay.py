"""The old classes' windows for a further stage: those a state stores, and those it regenerates."""

from collections.abc import Sequence

import numpy as np
import torch

from paralimr_training.datasets.examples import Examples
from paralimr_training.progress import progress_bar
from paralimr_training.state.learning_state import LearningState
from paralimr_training.synthesis.presets import PRESETS

HELD_OUT_PER_CLASS = 120


def recall(
    state: LearningState, per_class: int, seed: Sequence[int]
) -> tuple[Examples, Examples, Examples]:
    """Exemplars to replay, then validation and test windows that no stage has trained on."""
    stored = state.memory if per_class else state.memory.take(slice(0))
    halves = [state.held_out.take(slice(first, None, 2)) for first in (0, 1)]
    if state.generated is None:
        return stored, halves[0], halves[1]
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
    return parts[0].joined(stored), parts[1].joined(halves[0]), parts[2].joined(halves[1])
