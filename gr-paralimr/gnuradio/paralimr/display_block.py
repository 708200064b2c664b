"""paralimr.display"""

import math
from collections import deque
from typing import Any

import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.lifetime import keep_alive

from paralimr import NOISE, ParalimrError, Verdict

MAX_HISTORY = 1000


class display(gr.basic_block):
    """Shows the verdicts of its `verdicts` port in a Qt widget. Needs a QApplication.

    Args:
        title: shown above the label.
        history: how many changes of signal to list.
    """

    def __init__(self, title: str = "", history: int = 8) -> None:
        if not 0 <= history <= MAX_HISTORY:
            raise ParalimrError(f"history must be from 0 to {MAX_HISTORY}, not {history}")
        from gnuradio.paralimr.verdict_panel import VerdictPanel  # only this block needs Qt

        self._changes: deque[Verdict] = deque(maxlen=history)
        self._latest: Verdict | None = None
        """Of a signal."""
        self._is_quiet = False
        # The panel asks on Qt's own thread, so a flood of verdicts cannot flood its event queue.
        self._panel = VerdictPanel(
            title, history, lambda: (self._latest, self._is_quiet, list(self._changes))
        )
        gr.basic_block.__init__(self, "paralimr_display", None, None)
        keep_alive(self)
        self.message_port_register_in(messages.VERDICTS_PORT)
        self.set_msg_handler(messages.VERDICTS_PORT, self.handle_verdict)

    def widget(self) -> Any:
        return self._panel

    def handle_verdict(self, message: Any) -> None:
        try:
            verdict = Verdict(**pmt.to_python(message))
            # An exception on Qt's thread would abort the process, so nonsense stops here.
            shown = (*verdict[1:4], verdict.frequency_offset, verdict.frequency, verdict.bandwidth)
            numbers = filter(None, (*shown, verdict.snr_db, verdict.time))
            if not isinstance(verdict.label, str) or not math.isfinite(sum(numbers)):
                return
        except (TypeError, ValueError):  # `serve` also publishes events
            return
        self._is_quiet = verdict.label == NOISE
        if self._is_quiet:
            return
        if self._latest is None or verdict.label != self._latest.label:
            self._changes.appendleft(verdict)
        self._latest = verdict
