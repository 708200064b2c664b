"""The classifier's stream block: it holds samples back until their verdicts are in."""

from collections.abc import Callable

import numpy as np
import pmt
from gnuradio.paralimr import messages
from gnuradio.paralimr.delay_line import DelayLine
from gnuradio.paralimr.feeder import Feeder
from gnuradio.paralimr.stream_end import StreamEnd
from gnuradio.paralimr.tagged_input import Part
from gnuradio.paralimr.worker import Gap, Outcome

from paralimr import NOISE, UNKNOWN, Recognizer, Verdict

MAX_HELD_SAMPLES = 1 << 22
"""While skipping, samples leave after this many even if a stuck model owes their verdict."""


class Tagger(Feeder):
    def __init__(
        self,
        recognizer: Recognizer,
        make_recognizer: Callable[[str], Recognizer],
        max_delay: float,
        overload: str,
        end: StreamEnd,
    ) -> None:
        super().__init__("classifier", recognizer, make_recognizer, overload, end)
        self.message_port_register_out(messages.VERDICTS_PORT)
        self._max_delay = max_delay

    def _begin_run(self) -> None:
        super()._begin_run()
        self._line = DelayLine()
        self._setup: object = None

    def _hold(self, part: Part) -> None:
        for tag in part.tags:
            self._line.add_tag(self._line.received, tag.key, tag.value, tag.srcid)
        self._tag_setup()
        self._line.append(part.samples)

    def _tag_setup(self) -> None:
        if self._setup != (setup := (self._labels, self.input.receiver.settings)):
            self._setup = setup
            rate_from = "user" if self.input.receiver.stated.sample_rate else "tags"
            labels = tuple(dict.fromkeys((*setup[0], NOISE, UNKNOWN)))
            self._line.add_tag(
                self._line.received,
                messages.MODULATION_SETUP,
                messages.setup_to_pmt(labels, setup[1], rate_from),
                messages.SOURCE_ID,
            )

    def _ready(self) -> int:
        line = self._line
        end = max(self._settled, line.received - MAX_HELD_SAMPLES)
        if allowed := self._max_delay * self.input.receiver.settings.sample_rate:
            # The last sample stays behind, to carry any tags that are late.
            end = max(end, line.received - max(1, int(allowed)))
        return max(0, end - line.released)

    def _release(self, output: np.ndarray) -> int:
        return self._line.release_from(self, output, self._ready())

    def _announce(self, outcomes: list[Outcome]) -> None:
        """With tuning off there may be 200,000 in a second, so each call counts."""
        add_tag, publish, source = self._line.add_tag, self.message_port_pub, messages.SOURCE_ID
        is_heard = not pmt.is_null(self.message_subscribers(messages.VERDICTS_PORT))
        for outcome in outcomes:
            if isinstance(outcome, Verdict):
                start, (label, info) = outcome.sample_start, messages.verdict_to_pmt(outcome)
                add_tag(start, messages.MODULATION, label, source)
                add_tag(start, messages.MODULATION_INFO, info, source)
                if is_heard:
                    publish(messages.VERDICTS_PORT, info)
            elif isinstance(outcome, Gap):
                count = pmt.from_uint64(outcome.sample_count)
                add_tag(outcome.sample_start, messages.MODULATION_SKIPPED, count, source)
