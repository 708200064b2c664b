"""The waterfall block's Qt widget."""

import zlib
from collections.abc import Callable

import numpy as np
from gnuradio.paralimr.band_history import View
from gnuradio.paralimr.verdict_panel import REFRESH_MILLISECONDS, require_application
from PyQt5 import QtCore, QtGui, QtWidgets

from paralimr import UNKNOWN, Transmission
from paralimr.units import format_hertz

COLUMNS = ("Frequency", "Label", "Protocol", "SNR", "On for")
LEFT_MARGIN, BOTTOM_MARGIN, LEAST_BOX = 56, 22, 8
"""Pixels."""
UNDER_FLOOR_DB, RANGE_DB = 3, 45
OVERLOAD_COLOUR = QtGui.QColor(255, 40, 40, 90)
Align = QtCore.Qt.AlignmentFlag


class WaterfallPanel(QtWidgets.QWidget):
    def __init__(self, read: Callable[[], View]) -> None:
        require_application("waterfall")
        super().__init__()
        self._read = read
        self.picture, self.status = _Picture(), QtWidgets.QLabel()
        self.on_the_air = QtWidgets.QTreeWidget()
        self.on_the_air.setHeaderLabels(COLUMNS)
        self.on_the_air.setRootIsDecorated(False)
        self.on_the_air.header().setSectionResizeMode(QtWidgets.QHeaderView.ResizeToContents)
        self.on_the_air.setFixedWidth(390)
        self.status.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Fixed)
        whole = QtWidgets.QGridLayout(self)
        whole.addWidget(self.picture, 0, 0)
        whole.addWidget(self.on_the_air, 0, 1)
        whole.addWidget(self.status, 1, 0, 1, 2)
        timer = QtCore.QTimer(self)
        timer.timeout.connect(self.refresh)
        timer.start(REFRESH_MILLISECONDS)

    def refresh(self) -> None:
        self.picture.view = view = self._read()
        self.picture.update()
        going_on = [each for each in view.transmissions if each.state == "open"]
        self._list([_cells(each, view) for each in sorted(going_on, key=_offset)])
        skipped = sum(
            min(each.sample_start + each.sample_count, view.stop)
            - max(each.sample_start, view.start)
            for each in view.overloads
        )
        text = f"{len(going_on)} on the air" if view.sample_rate else "Waiting for the sample rate"
        if skipped > 0:
            share = min(1, skipped / max(1, view.stop - max(0, view.start)))
            text += f". Overloaded: {share:.0%} of what is in view, shown in red, was not surveyed"
        self.status.setText(text)
        self.status.setStyleSheet("color: red; font-weight: bold" if skipped > 0 else "")

    def _list(self, rows: list[list[str]]) -> None:
        """In place, so that it stays where the user has scrolled to."""
        tree = self.on_the_air
        while tree.topLevelItemCount() > len(rows):
            tree.takeTopLevelItem(len(rows))
        for number, cells in enumerate(rows):
            item = tree.topLevelItem(number) or QtWidgets.QTreeWidgetItem(tree)
            for column, text in enumerate(cells):
                item.setText(column, text)


def _offset(found: Transmission) -> float:
    return found.frequency_offset or 0


def _hertz(offset: float, view: View) -> str:
    if view.frequency is None:
        return "+" * (offset > 0) + format_hertz(offset, 4)
    return format_hertz(view.frequency + offset, 7)


def _cells(found: Transmission, view: View) -> list[str]:
    seconds = max(0, view.stop - found.sample_start) / (view.sample_rate or np.inf)
    snr = "" if found.snr_db is None else f"{found.snr_db:.0f} dB"
    return [
        _hertz(_offset(found), view),
        found.label,
        found.protocol or "",
        snr,
        f"{seconds:.0f} s",
    ]


def _ticks(low: float, high: float, most: float) -> np.ndarray:
    least = (high - low) / max(1, most)
    decade = 10 ** np.floor(np.log10(least))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= least)
    return step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)


class _Picture(QtWidgets.QWidget):
    """The newest is at the top."""

    def __init__(self) -> None:
        super().__init__()
        self.view: View | None = None
        self.setMinimumSize(640, 400)
        self.setSizePolicy(QtWidgets.QSizePolicy.Expanding, QtWidgets.QSizePolicy.Expanding)

    def paintEvent(self, _event: QtGui.QPaintEvent) -> None:
        if not (view := self.view):
            return
        area = QtCore.QRectF(self.rect().adjusted(LEFT_MARGIN, 0, -1, -BOTTOM_MARGIN))
        with QtGui.QPainter(self) as painter:
            painter.setRenderHint(QtGui.QPainter.SmoothPixmapTransform)
            painter.drawImage(area, _image(view.levels))
            if view.sample_rate:
                _draw_axes(painter, area, view)
                painter.setClipRect(area)
                for each in view.overloads:
                    stop = each.sample_start + each.sample_count
                    place = _box(area, view, each.sample_start, stop, 0, view.sample_rate)
                    painter.fillRect(place, OVERLOAD_COLOUR)
                _draw_transmissions(painter, area, view)


def _image(levels: np.ndarray) -> QtGui.QImage:
    known = levels[::8][np.isfinite(levels[::8])]
    floor = np.quantile(known, 0.3) if known.size else 0
    shares = np.nan_to_num((levels[::-1] - floor + UNDER_FLOOR_DB) / RANGE_DB).clip(0, 1)
    greys, (height, width) = (255 * shares).astype(np.uint8).tobytes(), shares.shape
    return QtGui.QImage(greys, width, height, width, QtGui.QImage.Format_Grayscale8).copy()


def _box(
    area: QtCore.QRectF, view: View, start: float, stop: float, offset: float, width: float
) -> QtCore.QRectF:
    across, down = area.width() / view.sample_rate, area.height() / (view.stop - view.start)
    start, stop = max(start, view.start), min(stop, view.stop)
    box = QtCore.QRectF(0, 0, max(width * across, LEAST_BOX), max((stop - start) * down, 2))
    middle = area.top() + (view.stop - (start + stop) / 2) * down
    box.moveCenter(QtCore.QPointF(area.center().x() + offset * across, middle))
    return box


def _draw_axes(painter: QtGui.QPainter, area: QtCore.QRectF, view: View) -> None:
    centre, half = view.frequency or 0, view.sample_rate / 2
    for tick in _ticks(centre - 0.9 * half, centre + 0.9 * half, area.width() / 120):
        x = area.center().x() + (tick - centre) / half * area.width() / 2
        painter.drawLine(QtCore.QLineF(x, area.bottom(), x, area.bottom() + 4))
        place = QtCore.QRectF(x - 60, area.bottom() + 4, 120, BOTTOM_MARGIN - 4)
        painter.drawText(place, Align.AlignCenter, _hertz(tick - centre, view))
    seconds = (view.stop - view.start) / view.sample_rate
    for tick in _ticks(0.03 * seconds, seconds, area.height() / 60):
        place = QtCore.QRectF(
            0, area.top() + tick / seconds * area.height() - 9, LEFT_MARGIN - 4, 18
        )
        painter.drawText(place, Align.AlignRight | Align.AlignVCenter, f"−{tick:.4g} s")


def _draw_transmissions(painter: QtGui.QPainter, area: QtCore.QRectF, view: View) -> None:
    """The newest get their labels first, and none is written over another."""
    written: list[QtCore.QRectF] = []
    for found in reversed(view.transmissions):
        stop = view.stop if found.state == "open" else found.sample_start + found.sample_count
        box = _box(area, view, found.sample_start, stop, _offset(found), found.bandwidth or 0)
        hue = zlib.crc32(found.label.encode(errors="replace")) % 360
        colour = QtGui.QColor.fromHsv(hue, 0 if found.label == UNKNOWN else 170, 255)
        painter.setPen(colour)
        painter.drawRect(box)
        text = found.label + (f" {found.protocol}" if found.protocol else "")
        place = painter.boundingRect(area, Align.AlignLeft, text).adjusted(0, 0, 4, 0)
        left = min(box.right() + 1, area.right() - place.width())
        place.moveTo(left, max(area.top(), box.bottom() - place.height()))
        if not any(map(place.intersects, written)):
            written.append(place)
            painter.fillRect(place, QtGui.QColor(0, 0, 0, 170))
            painter.drawText(place, Align.AlignCenter, text)
