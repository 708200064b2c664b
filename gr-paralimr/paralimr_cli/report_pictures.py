"""A report's pictures, as data URLs."""

import base64
import io
from collections.abc import Iterator
from datetime import timezone
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import dates, image, mlab
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from paralimr.log.reading import Heard, Span
from paralimr.recordings.sigmf_reader import DATA

COLUMNS, ROWS = 500, 300
LEAST_SHARE = 1e-4
MAX_PICTURES, BAND_GAP_WIDTHS = 4, 300
"""Signals further apart than this many usual bandwidths are of other bands, with a picture each."""
THUMBNAIL_BINS, THUMBNAIL_COLUMNS, THUMBNAIL_RANGE_DB = 32, 240, 30
DAY = 86_400
_DRAWN = "time", "duration", "frequency", "bandwidth"


def occupancies(heard: Heard, outages: list[Span]) -> Iterator[str]:
    is_offset = np.array([sort.is_offset for sort in heard.sorts], bool)[heard.sort_numbers]
    for is_own, name in ((~is_offset, "frequency"), (is_offset, "offset")):
        if is_own.any():
            rows = {key: heard.rows[key][is_own] for key in _DRAWN}
            places = np.sort(rows["frequency"])
            gaps = np.diff(places)
            least = max(BAND_GAP_WIDTHS * np.median(rows["bandwidth"]), 0.02 * places[-1])
            wide = np.flatnonzero(gaps > least)
            cuts = wide[gaps[wide].argsort()[1 - MAX_PICTURES :]]
            bands = np.searchsorted(np.sort(places[cuts]), rows["frequency"])
            for band in range(len(cuts) + 1):
                own = {key: column[bands == band] for key, column in rows.items()}
                yield _occupancy(own, name, heard.coverage, outages)


def _shares(spans: np.ndarray, lows: np.ndarray, highs: np.ndarray, height: int) -> np.ndarray:
    """How much of each cell's time is filled. `spans` are starts and stops, in columns."""
    changes = np.zeros((height + 1) * (COLUMNS + 2))
    for edges, sign in zip(spans.clip(0, COLUMNS), (1, -1), strict=True):
        whole, part = np.divmod(edges, 1)
        for rows, side in ((lows, sign), (highs, -sign)):
            cells = rows * (COLUMNS + 2) + whole.astype(int)
            changes += side * np.bincount(cells, 1 - part, len(changes))
            changes += side * np.bincount(cells + 1, part, len(changes))
    return changes.reshape(height + 1, -1).cumsum(axis=0).cumsum(axis=1)[:-1, :COLUMNS]


def _occupancy(
    rows: dict[str, np.ndarray], name: str, coverage: list[Span], outages: list[Span]
) -> str:
    spans = np.array([rows["time"], rows["time"] + rows["duration"]])
    covered = np.array([span[:2] for span in coverage]) if coverage else spans
    first, last = covered.min(), max(covered.max(), covered.min() + 1e-3)
    edges = rows["frequency"] + np.array([[-0.5], [0.5]]) * rows["bandwidth"]
    margin = 0.03 * np.ptp(edges)
    low, high = edges.min() - margin, edges.max() + margin
    lows, highs = ((edges - low) * (ROWS / (high - low))).astype(int)
    scale = COLUMNS / (last - first)
    shares = _shares((spans - first) * scale, lows, highs + 1, ROWS)

    figure = Figure(figsize=(12.5, 5), dpi=100, layout="constrained")
    axes = figure.subplots()
    style: dict[str, Any] = {
        "extent": (first / DAY, last / DAY, low, high),
        "aspect": "auto",
        "origin": "lower",
    }
    if outages:
        edge = np.zeros(len(outages), int)
        lost = _shares(
            (np.array([each[:2] for each in outages]).T - first) * scale, edge, edge + 1, 1
        )
        axes.imshow(lost, ListedColormap(["0.75"]), alpha=lost.clip(0, 1) ** 0.3, **style)
    shown = np.ma.masked_less(shares, 1e-9).clip(LEAST_SHARE, 1)
    picture = axes.imshow(
        shown, "viridis_r", LogNorm(LEAST_SHARE, 1), interpolation="none", **style
    )
    figure.colorbar(picture, label="share of the time on the air", pad=0.01)
    locator = dates.AutoDateLocator(timezone.utc)
    axes.xaxis.set(
        major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator, timezone.utc)
    )
    axes.yaxis.set_major_formatter(EngFormatter("Hz"))
    axes.set(xlabel="UTC" + "; grey where it could not listen" * bool(outages), ylabel=name)
    figure.savefig(png := io.BytesIO(), format="png")
    return _url(png)


def thumbnail(folder: Path) -> str | None:
    """A spectrogram of the start of its longest recording, close enough to show its symbols."""
    longest = max(folder.glob(f"*{DATA}"), key=lambda path: path.stat().st_size, default=None)
    hop = THUMBNAIL_BINS // 4
    samples = (
        np.fromfile(longest, np.complex64, hop * THUMBNAIL_COLUMNS) if longest else np.empty(0)
    )
    if len(samples) < 2 * THUMBNAIL_BINS:
        return None
    powers = mlab.specgram(
        samples, THUMBNAIL_BINS, noverlap=THUMBNAIL_BINS - hop, pad_to=3 * THUMBNAIL_BINS
    )[0]
    levels = 10 * np.log10(np.divide(powers, np.max(powers)) + 1e-9)
    image.imsave(png := io.BytesIO(), levels[::-1], -THUMBNAIL_RANGE_DB, 0, format="png")
    return _url(png)


def _url(png: io.BytesIO) -> str:
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
