"""paralimr.survey"""

import os
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
import pmt
from gnuradio.paralimr import messages
from gnuradio.paralimr.feeder import Feeder
from gnuradio.paralimr.listening_block import ListeningBlock
from gnuradio.paralimr.stream_end import StreamEnd
from gnuradio.paralimr.tagged_input import Part
from gnuradio.paralimr.worker import Outcome

from paralimr import Surveyor, Transmission
from paralimr.coverage import Coverage
from paralimr.model_file import DEFAULT_MODEL
from paralimr.transmission import Burst


class survey(ListeningBlock):
    """Finds and names every signal in a complex stream, with messages for each transmission.

    Args:
        model: a bundled name or the path of a model file.
        sample_rate: in samples a second, or 0 to take it from `rx_rate` tags.
        frequency: the stream's centre in hertz, or None to take it from `rx_freq` tags.
        bands: (low, high) pairs to search, in hertz from the centre. By default, everywhere.
        min_snr_db: leave out weaker transmissions.
        overload: "skip" leaves samples unsurveyed rather than make a radio wait; "wait" does not.
        device: "auto", "cpu" or "cuda:N".
        threads: how many the networks get on the CPU, or 0 for one on each core.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        sample_rate: float = 0,
        *,
        frequency: float | None = None,
        bands: Sequence[tuple[float, float]] = (),
        min_snr_db: float | None = None,
        overload: str = "skip",
        device: str = "auto",
        threads: int = 0,
    ) -> None:
        def make_surveyor(name: str | os.PathLike[str]) -> Surveyor:
            return Surveyor(
                name,
                sample_rate=sample_rate,
                frequency=frequency,
                bands=bands,
                min_snr_db=min_snr_db,
                device=device,
                threads=threads,
            )

        end = StreamEnd()
        announcer = _Announcer(make_surveyor(model), make_surveyor, overload, end)
        ports = ["transmissions", "bursts", "coverage"]
        super().__init__("survey", announcer, end, ports, has_output=False)

    def dropped_tracks(self) -> int:
        """How many signals were dropped, the weakest first, as too many were on at once."""
        return self._feeder.worker.listener.dropped_tracks


class _Announcer(Feeder):
    def __init__(
        self,
        surveyor: Surveyor,
        make_surveyor: Callable[[str], Surveyor],
        overload: str,
        end: StreamEnd,
    ) -> None:
        super().__init__("survey", surveyor, make_surveyor, overload, end)
        self.message_port_register_out(messages.TRANSMISSIONS_PORT)
        self.message_port_register_out(messages.BURSTS_PORT)
        self.message_port_register_out(messages.COVERAGE_PORT)

    def _begin_run(self) -> None:
        super()._begin_run()
        self._bursts: deque[Burst] = deque()
        self._stretches: deque[Coverage] = deque()

    def _hold(self, part: Part) -> None:
        # Cutting out every signal costs time, so it is done only for a port that is connected.
        is_heard = not pmt.is_null(self.message_subscribers(messages.BURSTS_PORT))
        if isinstance(surveyor := self.worker.listener, Surveyor):
            surveyor.on_burst = self._bursts.append if is_heard else None
            surveyor.on_coverage = self._stretches.append

    def _release(self, output: np.ndarray) -> int:
        while self._stretches:
            stretch = self._stretches.popleft().as_dict()
            self.message_port_pub(messages.COVERAGE_PORT, messages.dictionary_of(stretch))
        while self._bursts:
            burst = self._bursts.popleft()
            samples = pmt.init_c32vector(len(burst.samples), burst.samples)
            self.message_port_pub(
                messages.BURSTS_PORT, pmt.cons(messages.dictionary_of(burst.as_dict()), samples)
            )
        return 0

    def _announce(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Transmission):
                self.message_port_pub(
                    messages.TRANSMISSIONS_PORT, messages.dictionary_of(outcome.as_dict())
                )
