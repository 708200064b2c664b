"""Symbol streams as protocols frame them: preambles, line codes and unscrambled data."""

import numpy as np

from paralimr_training.synthesis.live.emission import pick


def payload(rng: np.random.Generator, count: int, order: int) -> np.ndarray:
    """Mostly scrambled; sometimes biased, or with the repeats of idle and padding words."""
    symbols = rng.integers(order, size=count)
    style = rng.random() if order <= 4 else 1.0
    if style < 0.1:
        symbols[rng.random(count) < rng.uniform(0.1, 0.45)] = rng.integers(order)
    elif style < 0.17:
        word = rng.permutation(np.arange(rng.integers(8, 64)) % order)
        symbols = np.resize(word, count)
    return symbols


def framed(
    rng: np.random.Generator, count: int, order: int, has_edges: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """A preamble and a payload, and which symbols show the whole alphabet. Unless the waveform
    `has_edges`, a preamble is only a tone."""
    symbols, telling = payload(rng, count, order), np.ones(count, bool)
    if rng.random() < 0.45:
        length = min(int(rng.choice([8, 16, 32, 64, 128, 256])), int(0.6 * count))
        opposite = order // 2 if rng.random() < 0.5 else order - 1
        pattern = pick(rng, ([0, 1], [0, 0, 1, 1], [0] * 7 + [1], [0]), (6, 1, 1, 1))
        symbols[:length] = opposite * np.resize(pattern, length)
        telling[:length] = order == 2 and len(pattern) > 1 and has_edges
    return symbols, telling


def manchester(bits: np.ndarray) -> np.ndarray:
    return np.stack([bits, 1 - bits], axis=1).ravel()


def keying(rng: np.random.Generator, count: int) -> np.ndarray:
    """`count` chips of on-off keying."""
    bits = framed(rng, count, 2)[0]
    bits[rng.integers(24) % count :: 24] ^= 1  # no protocol leaves the carrier still for long
    code = pick(rng, ("plain", "manchester", "width", "gap", "morse"), (5, 3, 2, 1.5, 1.5))
    if code == "plain":
        return bits
    if code == "manchester":
        chips = manchester(bits)[:count]
        if count > 64 and rng.random() < 0.4:  # a sparse preamble that breaks the code
            chips[:16] = rng.random(16) < 0.25
        return chips
    if code == "width":
        period = rng.integers(3, 5)
        marks = np.where(bits, period - 1, 1)
        spaces = period - marks if rng.random() < 0.7 else np.full(count, rng.integers(1, 3))
    elif code == "gap":
        short = rng.integers(1, 5)
        marks, spaces = np.ones(count, int), np.where(bits, 2 * short + rng.integers(2), short)
    else:
        marks = rng.choice([1, 3], count)
        spaces = rng.choice([1, 3, 7], count, p=[0.68, 0.25, 0.07])
    return np.repeat(np.tile([1, 0], count), np.stack([marks, spaces], axis=1).ravel())[:count]
