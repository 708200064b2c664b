"""What each cell of the detector should say, and the loss when it does not."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from paralimr.detection.grid import BINS, CELL_CENTRES, CELL_STRIDES, OUTPUTS, STRIDES

PLAIN_DEFLECTION, HIDDEN_DEFLECTION = 14.0, 3.0
"""A signal must be found above the first and not below the second. Between, either is right."""
LEVEL_OVERLAP = 1.25
"""A width this near the border of two levels belongs to both."""
_LEVEL_STARTS = np.cumsum([0, *(BINS // stride for stride in STRIDES)])


class Targets(NamedTuple):
    """A row for each cell that is near a signal. All other cells should say that there is none."""

    frames: np.ndarray
    cells: np.ndarray
    values: np.ndarray
    """As `OUTPUTS`, but first 1 where the cell must find the signal, or 0 where it may."""


def targets_of(boxes: np.ndarray) -> Targets:
    """From rows of `Box`."""
    boxes = boxes[boxes[:, 5] > HIDDEN_DEFLECTION]
    frames, centres, widths, _, _, deflections = boxes.T
    centres, widths = (centres + 0.5) * BINS, widths * BINS
    rows = []
    for level, stride in enumerate(STRIDES):
        span = widths / stride
        lowest = np.where(level, 1, 0)
        is_own = (span > lowest / LEVEL_OVERLAP) & (span < 4 * LEVEL_OVERLAP)
        is_near = (span > lowest / 2) & (span < 8)
        for step in range(-3, 4):
            index = np.floor((centres + 0.5) / stride).astype(int) + step
            cells = _LEVEL_STARTS[level] + index.clip(0, BINS // stride - 1)
            offsets = (centres - CELL_CENTRES[cells]) / stride
            is_inside = (index >= 0) & (index < BINS // stride)
            must = is_own & (np.abs(offsets) <= np.maximum(0.55, 0.2 * span))
            must &= deflections > PLAIN_DEFLECTION
            may = is_inside & is_near & (np.abs(offsets) <= np.maximum(0.95, 0.4 * span))
            columns = [frames, cells, must, offsets, np.log(span)]
            rows.append(np.column_stack(columns)[may])
    found = np.concatenate(rows)
    # Where two signals want a cell, one that must be found has it, and then the nearer.
    found = found[np.lexsort((np.abs(found[:, 3]), -found[:, 2]))]
    _, firsts = np.unique(found[:, 0] * len(CELL_STRIDES) + found[:, 1], return_index=True)
    found = found[firsts]
    return Targets(
        found[:, 0].astype(int), found[:, 1].astype(int), found[:, 2:].astype(np.float32)
    )


def loss_of(flat: Tensor, targets: Targets) -> Tensor:
    """For each frame. Cross-entropy for presence, and absolute errors for the boxes."""
    outputs = flat.float().reshape(len(flat), -1, len(OUTPUTS))
    places = (torch.from_numpy(targets.frames), torch.from_numpy(targets.cells))
    values = torch.from_numpy(targets.values).to(flat.device)
    is_present, weights = torch.zeros_like(outputs[..., 0]), torch.ones_like(outputs[..., 0])
    is_present[places] = weights[places] = values[:, 0]
    presence = functional.binary_cross_entropy_with_logits(
        outputs[..., 0], is_present, weights, reduction="sum"
    )
    errors = (outputs[places][:, 1:] - values[:, 1:]).abs()
    # An offset counts against the signal's width, or a cell's if that is more.
    scaled = errors[:, 0] * 2 / values[:, 2].exp().clamp_min(1) + 2 * errors[:, 1]
    return (presence + (scaled * (0.25 + 0.75 * values[:, 0])).sum()) / len(flat)
