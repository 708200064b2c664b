"""paralimr.waterfall"""

from typing import Any

import numpy as np
from gnuradio import gr
from gnuradio.paralimr import messages, survey_messages
from gnuradio.paralimr.lifetime import keep_alive

from paralimr import ParalimrError

MIN_SECONDS, MAX_SECONDS = 0.1, 3600


class waterfall(gr.sync_block):
    """A scrolling picture of a survey's own input, with a box on each of its transmissions.

    It takes the rate and the centre from the survey's `coverage` messages. Needs a QApplication.

    Args:
        sample_rate, frequency: for a flowgraph in which that port is not connected.
        seconds: how much is in view.
    """

    def __init__(
        self, sample_rate: float = 0, *, frequency: float | None = None, seconds: float = 10
    ) -> None:
        if not MIN_SECONDS <= seconds <= MAX_SECONDS:
            raise ParalimrError(
                f"seconds must be from {MIN_SECONDS} to {MAX_SECONDS}, not {seconds}"
            )
        from gnuradio.paralimr.band_history import BandHistory  # SciPy is slow to import
        from gnuradio.paralimr.waterfall_panel import WaterfallPanel  # and only this needs Qt

        self._history = BandHistory(sample_rate, frequency, seconds)
        self._panel = WaterfallPanel(self._history.view)
        gr.sync_block.__init__(self, "paralimr_waterfall", [np.complex64], None)
        keep_alive(self)
        for port, handler in (
            (messages.TRANSMISSIONS_PORT, self.handle_transmission),
            (messages.COVERAGE_PORT, self.handle_coverage),
        ):
            self.message_port_register_in(port)
            self.set_msg_handler(port, handler)

    def widget(self) -> Any:
        return self._panel

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        self._history.add_samples(input_items[0], self.nitems_read(0))
        return len(input_items[0])

    def handle_transmission(self, message: Any) -> None:
        if found := survey_messages.transmission_of(message):
            self._history.add_transmission(found)

    def handle_coverage(self, message: Any) -> None:
        if stretch := survey_messages.coverage_of(message):
            self._history.add_coverage(stretch)
