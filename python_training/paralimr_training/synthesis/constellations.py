"""Symbol alphabets, each of unit mean power."""

from collections.abc import Sequence

import numpy as np


def _unit_power(points: np.ndarray) -> np.ndarray:
    return (points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(np.complex64)


def psk(order: int, rotation: float = 0.0) -> np.ndarray:
    return _unit_power(np.exp(1j * (2 * np.pi * np.arange(order) / order + rotation)))


def pam(order: int) -> np.ndarray:
    return _unit_power(np.arange(1 - order, order, 2))


def qam(order: int) -> np.ndarray:
    """Square, or a cross where the order is an odd power of two."""
    side = round(order**0.5) if round(order**0.5) ** 2 == order else round((order * 9 / 8) ** 0.5)
    levels = np.arange(1 - side, side, 2)
    grid = (levels[:, None] + 1j * levels).ravel()
    depth_in_corner = np.minimum(np.abs(grid.real), np.abs(grid.imag))
    return _unit_power(grid[np.argsort(depth_in_corner, kind="stable")[:order]])


def apsk(counts: Sequence[int], radii: Sequence[float]) -> np.ndarray:
    rings = [radius * psk(n, np.pi / n) for n, radius in zip(counts, radii, strict=True)]
    return _unit_power(np.concatenate(rings))
