"""The display block's Qt widget."""

from collections.abc import Callable

from PyQt5 import QtCore, QtWidgets

from paralimr import NOISE, ParalimrError, Verdict
from paralimr.units import format_hertz

REFRESH_MILLISECONDS = 100
COLUMNS = ("Since", "Label", "Confidence", "Signal")


def require_application(block: str) -> None:
    if QtWidgets.QApplication.instance() is None:  # Qt would abort the process
        raise ParalimrError(f"the {block} needs a QApplication: choose QT GUI in Options")


class VerdictPanel(QtWidgets.QGroupBox):
    def __init__(
        self,
        title: str,
        history: int,
        read: Callable[[], tuple[Verdict | None, bool, list[Verdict]]],
    ) -> None:
        require_application("display")
        super().__init__(title.replace("&", "&&"))
        self._read, self._listed = read, list[Verdict]()
        self.label, self.details = QtWidgets.QLabel("…"), QtWidgets.QLabel()
        self.label.setStyleSheet("font-size: 32pt; font-weight: bold")
        self.confidence = QtWidgets.QProgressBar()
        self.confidence.setFormat("%p% confident")
        self.history = QtWidgets.QTreeWidget()
        self.history.setHeaderLabels(COLUMNS)
        self.history.setRootIsDecorated(False)
        present = QtWidgets.QVBoxLayout()
        for text in (self.label, self.details):
            text.setTextFormat(QtCore.Qt.TextFormat.PlainText)
            text.setAlignment(QtCore.Qt.AlignmentFlag.AlignCenter)
            # Otherwise each new text would resize the window.
            text.setSizePolicy(QtWidgets.QSizePolicy.Ignored, QtWidgets.QSizePolicy.Preferred)
        for part in (self.label, self.confidence, self.details):
            present.addWidget(part)
        whole = QtWidgets.QHBoxLayout(self)
        whole.addLayout(present, 2)
        if history:
            whole.addWidget(self.history, 3)
        self.setMinimumWidth(780 if history else 320)
        timer = QtCore.QTimer(self)
        timer.timeout.connect(self.refresh)
        timer.start(REFRESH_MILLISECONDS)

    def refresh(self) -> None:
        latest, is_quiet, changes = self._read()
        for part in (self.label, self.confidence):
            part.setEnabled(not is_quiet)  # which greys it
        if latest:
            self.label.setText(latest.label)
            self.confidence.setValue(round(100 * latest.confidence))
            self.details.setText("quiet now; it was " * is_quiet + _signal(latest))
        elif is_quiet:
            self.label.setText(NOISE)
        if changes != self._listed:
            self._listed = changes
            self.history.clear()
            for verdict in changes:
                since = f"{verdict.sample_start:,}" if verdict.time is None else _time(verdict.time)
                row = [since, verdict.label, f"{verdict.confidence:.0%}", _signal(verdict)]
                self.history.addTopLevelItem(QtWidgets.QTreeWidgetItem(row))
            for column in range(len(COLUMNS)):
                self.history.resizeColumnToContents(column)


def _time(seconds: float) -> str:
    """A receiver's clock shows as UTC, and a stream's own as time since its start."""
    minutes, rest = divmod(round(seconds, 2) % 86400, 60)
    return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:05.2f}"


def _signal(verdict: Verdict) -> str:
    parts = []
    if verdict.frequency is not None:
        parts.append(format_hertz(verdict.frequency, 7))
    elif verdict.frequency_offset is not None:
        parts.append(
            "+" * (verdict.frequency_offset > 0) + format_hertz(verdict.frequency_offset, 3)
        )
    if verdict.bandwidth is not None:
        parts.append(f"{format_hertz(verdict.bandwidth, 2)} wide")
    if verdict.snr_db is not None:
        parts.append(f"{verdict.snr_db:.0f} dB")
    return ", ".join(parts)
