"""The paper's kinds of figure."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paralimr_training.reports.reconstructions import Reconstruction
from paralimr_training.reports.results import Entry

_MARKERS = "osD^v<>"


def _panels(count: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, 3)
    rows = -(-count // columns)
    figure = Figure(figsize=(width * columns, height * rows), dpi=80, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def accuracy_curves(entries: Sequence[Entry], panels: Sequence[tuple[int, int | None]]) -> Figure:
    """Each panel is a stage, and the stage whose classes are scored or None for all."""
    figure, all_axes = _panels(len(panels), 4.6, 3.4 + 0.07 * len(entries))
    for axes, (stage, of) in zip(all_axes, panels, strict=True):
        for number, entry in enumerate(entries):
            scores = [100 * entry.accuracy(stage, snr, of).mean() for snr in entry.snrs]
            marker = _MARKERS[number % len(_MARKERS)]
            axes.plot([*map(float, entry.snrs)], scores, marker=marker, ms=4, label=entry.name)
        axes.sharex(all_axes[0])
        axes.sharey(all_axes[0])
        whose = "all classes" if of is None else f"the classes of stage {of + 1}"
        axes.set(title=f"After stage {stage + 1}: {whose}", xlabel="SNR, dB", ylabel="accuracy, %")
        axes.grid(alpha=0.3)
    all_axes[0].autoscale()
    if len(entries) > 1:
        lines, names = all_axes[0].get_legend_handles_labels()
        figure.legend(lines, names, loc="outside lower center", ncols=min(4, len(names)))
    return figure


def confusion_matrices(entry: Entry) -> Figure:
    side = min(12.0, 2.2 + 0.22 * len(entry.classes(-1)))
    figure, all_axes = _panels(entry.stage_count, side, side)
    for stage, axes in enumerate(all_axes):
        counts, names = entry.confusion(stage).sum(axis=0), entry.classes(stage)
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=160, aspect="auto")
        for row, column in zip(*np.nonzero(shares >= 1), strict=True):
            axes.text(column, row, f"{shares[row, column]:.0f}", ha="center", va="center", size=8)
        axes.set_xticks(range(len(names)), names, rotation=90, size=8, parse_math=False)
        axes.set_yticks(range(len(names)), names, size=8, parse_math=False)
        axes.set(title=f"After stage {stage + 1}", xlabel="chosen", ylabel="true")
    return figure


def reconstructions(shown: Sequence[Reconstruction]) -> Figure:
    figure, all_axes = _panels(len(shown), 4.6, 2.2)
    for axes, (label, given, target, decoded) in zip(all_axes, shown, strict=True):
        for name, window, colour in (
            ("input", given, "0.75"),
            ("target", target, "C0"),
            ("decoder", decoded, "C1"),
        ):
            axes.plot(window[0, :128], color=colour, linewidth=1.2, label=name)
        axes.set_title(label, parse_math=False)
        axes.set(ylim=(-1.05, 1.05), xlabel="sample")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
