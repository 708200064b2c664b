"""The detector's output: cells along the frequency axis, coarser for wider signals."""

import numpy as np

BINS = 4096
STRIDES = (4, 16, 64, 256, 1024)
"""Bins to a cell. Each level answers for signals that are one to four of its cells wide."""
OUTPUTS = ("logit", "offset", "log_width")
"""For each cell: whether a signal is centred near it, and how far off and how wide, in cells."""
CELL_STRIDES = np.concatenate([np.full(BINS // stride, stride) for stride in STRIDES])
CELL_CENTRES = np.concatenate([np.arange(stride / 2, BINS, stride) - 0.5 for stride in STRIDES])
MIN_WIDTH_BINS = 3
"""The taper spreads even a bare carrier over this many."""
