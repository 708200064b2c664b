"""paralimr.logger"""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from gnuradio import gr
from gnuradio.paralimr import messages, survey_messages
from gnuradio.paralimr.lifetime import keep_alive

from paralimr import UNKNOWN, ParalimrError
from paralimr.log.logbook import DEFAULT_MEGABYTES, Logbook, checked_log


class logger(gr.basic_block):
    """Writes what a survey hears to an SQLite log, and saves chosen labels' samples beside it.

    Args:
        path: the log, which is made or added to.
        labels: whose samples to save, or "all". That needs the `bursts` port.
        max_megabytes: for all of those samples.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] = "log.sqlite",
        labels: Sequence[str] | str = UNKNOWN,
        *,
        max_megabytes: float = DEFAULT_MEGABYTES,
    ) -> None:
        self._path = checked_log(path, max_megabytes)
        gr.basic_block.__init__(self, "paralimr_logger", None, None)
        keep_alive(self)
        self._log = gr.logger("paralimr.logger")
        self._new_logbook = partial(
            Logbook, self._path, self._log.warn, keep=labels, max_megabytes=max_megabytes
        )
        self._logbook: Logbook | None = None
        self._run = None
        self._handlers = {
            messages.COVERAGE_PORT: self.handle_coverage,
            messages.TRANSMISSIONS_PORT: self.handle_transmission,
            messages.BURSTS_PORT: self.handle_burst,
        }
        for port, handler in self._handlers.items():
            self.message_port_register_in(port)
            self.set_msg_handler(port, handler)

    def start(self) -> bool:
        # `unlock()` starts a block too, but only a new run gets new buffers.
        is_new, self._run = self.detail() is not self._run, self.detail()
        if is_new or not self._logbook:
            self._logbook = self._new_logbook()
            while self.nmsgs(messages.SYSTEM_PORT):  # the last run's end would end this one
                self.delete_head_nowait(messages.SYSTEM_PORT)
        else:
            self._logbook.reopen()
        return True

    def stop(self) -> bool:
        for port, handler in self._handlers.items():  # the news of the end may overtake the last
            while self.nmsgs(port):
                handler(self.delete_head_nowait(port))
        try:
            if self._logbook:
                self._logbook.close()
        except ParalimrError as error:
            self._log.error(str(error))
        return True

    def handle_transmission(self, message: Any) -> None:
        if self._logbook and (found := survey_messages.transmission_of(message)):
            self._logbook.add(found)

    def handle_coverage(self, message: Any) -> None:
        if self._logbook and (stretch := survey_messages.coverage_of(message)):
            self._logbook.cover(stretch)

    def handle_burst(self, message: Any) -> None:
        if self._logbook and (burst := survey_messages.burst_of(message)):
            self._logbook.keep(burst)
