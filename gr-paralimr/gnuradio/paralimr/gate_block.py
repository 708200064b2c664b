"""paralimr.gate"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.delay_line import DelayLine
from gnuradio.paralimr.label_choice import LabelChoice
from gnuradio.paralimr.lifetime import keep_alive
from gnuradio.paralimr.stream_end import StreamEnd
from gnuradio.paralimr.tagged_input import Part, TaggedInput

from paralimr import ParalimrError
from paralimr.stream import Settings
from paralimr.stream.tags import SETTING_OF_TAG

if TYPE_CHECKING:
    from paralimr.channel import Channel

MAX_HELD_SAMPLES = 1 << 17
MAX_UPSAMPLING = 100
RECENTRING_SHARE = 0.2
"""Of its bandwidth, how far a signal must move before the gate does: each move is a click."""


class gate(gr.hier_block2):
    """Passes only the spans of a tagged stream that have chosen labels.

    Args:
        labels: the spans to pass, as a list or with commas between them.
        sample_rate: of the input, or 0 to take the classifier's.
        output_rate: if given, each signal is centred, filtered and resampled to this rate.
        bandwidth: with `output_rate`, the width in hertz of a filter narrower than that.
    """

    def __init__(
        self,
        labels: Sequence[str] | str,
        sample_rate: float = 0,
        output_rate: float = 0,
        bandwidth: float = 0,
    ) -> None:
        if not all(0 <= hertz < math.inf for hertz in (sample_rate, output_rate, bandwidth)):
            raise ParalimrError("sample_rate, output_rate and bandwidth must be 0 or more")
        if output_rate > MAX_UPSAMPLING * sample_rate:
            raise ParalimrError(
                f"output_rate needs a sample_rate, of at least 1/{MAX_UPSAMPLING} of it"
            )
        if bandwidth > output_rate:
            raise ParalimrError("bandwidth needs an output_rate that is at least as high")
        signature = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        gr.hier_block2.__init__(self, "gate", signature, signature)
        end = StreamEnd()
        self._selector = _Selector(labels, sample_rate, output_rate, bandwidth, end)
        keep_alive(self._selector)
        self.connect(self, end.inlet, self._selector, self)

    def set_labels(self, labels: Sequence[str] | str) -> None:
        self._selector.labels.choose(labels)

    def set_sample_rate(self, sample_rate: float) -> None:
        self._selector.input.state(sample_rate=sample_rate)


class _Selector(gr.basic_block):
    def __init__(
        self,
        labels: Sequence[str] | str,
        sample_rate: float,
        output_rate: float,
        bandwidth: float,
        end: StreamEnd,
    ) -> None:
        gr.basic_block.__init__(self, "paralimr_gate", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self._log = gr.logger("paralimr.gate")
        self.labels = LabelChoice(labels, self._log.warn)
        self.input = TaggedInput(sample_rate, None, self._log.warn)
        self._output_rate, self._bandwidth, self._end = output_rate, bandwidth, end
        if output_rate:
            from paralimr.channel import Channel  # SciPy is too slow to import mid-stream

            self._new_channel = Channel
        self._begin_run()

    def _begin_run(self) -> None:
        self._line = DelayLine()
        self._verdict: dict[str, Any] = {}
        self._settings_owed: dict[str, Any] = {}
        """A setting holds on, so its tag must outlive a span that is dropped."""
        self._channel: Channel | None = None
        self._channel_settings = Settings()
        self._owes_time = False
        self._place = 0.0
        """Where the next input sample comes out."""

    def start(self) -> bool:
        if self.input.begins_run(self):
            self._begin_run()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0 if len(self._line) or (self._channel and self._end.is_near()) else 1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            if self._end.is_reached(len(input_items[0])):
                self._close_channel()
            if len(self._line) < MAX_HELD_SAMPLES:
                self._take(input_items[0])
            return self._line.release_from(self, output_items[0], len(self._line))
        except Exception as error:  # one that escaped would hang the flowgraph
            self._log.error(f"stopping: {error!r}")
            return messages.WORK_DONE

    def _take(self, samples: np.ndarray) -> None:
        for part in self.input.parts(self, samples):
            self.labels.check(self.input.model_labels)
            self._pass(part.samples, self._heeded(part))
        self.consume(0, len(samples))

    def _heeded(self, part: Part) -> list[Any]:
        """Note what its tags say, and return those that go on as they are."""
        passing, settings = [], self.input.receiver.settings
        for tag in part.tags:
            key = messages.key_of(tag)
            if key == "modulation_info":
                self._verdict = self.input.verdict_in(tag)
            elif key == "modulation_skipped":
                self._verdict = {}
            if key == "rx_time":
                self._owes_time = True
            elif key not in (*SETTING_OF_TAG, messages.SETUP_KEY):
                passing.append(tag)
            elif self._output_rate:
                continue
            elif key == messages.SETUP_KEY:
                self._settings_owed[key] = messages.setup_to_pmt(self.input.model_labels, settings)
            elif value := getattr(settings, SETTING_OF_TAG[key]):
                self._settings_owed[key] = pmt.from_double(value)
        return passing

    def _pass(self, samples: np.ndarray, tags: list[Any]) -> None:
        verdict = self._verdict
        if not (verdict and self.labels.takes(verdict.get("label", ""), verdict.get("kind_of"))):
            self._close_channel()
            self._owes_time = True
            return
        if self._output_rate:
            self._tune()
        if self._owes_time and (now := self.input.receiver.time) is not None:
            self._settings_owed["rx_time"] = messages.time_to_pmt(now)
        self._owes_time = False
        for key, value in self._settings_owed.items():
            self._line.add_tag(round(self._place), pmt.intern(key), value, messages.SOURCE_ID)
        self._settings_owed.clear()
        for tag in tags:
            self._line.add_tag(round(self._place), tag.key, self._value_of(tag), tag.srcid)
        self._line.append(self._channel.push(samples) if self._channel else samples.copy())
        stretch = self._output_rate / self._channel_settings.sample_rate if self._channel else 1
        self._place += len(samples) * stretch

    def _value_of(self, tag: Any) -> Any:
        """Once a signal is centred, its offset is what is left."""
        offset = self._verdict.get("frequency_offset")
        if offset is None or not self._channel or not pmt.eq(tag.key, messages.MODULATION_INFO):
            return tag.value
        left = pmt.from_double(offset - self._channel.offset)
        return pmt.dict_add(tag.value, pmt.intern("frequency_offset"), left)

    def _tune(self) -> None:
        if "time" not in self._verdict:
            raise ParalimrError("to centre a signal, the classifier before it needs a sample_rate")
        offset, width = (self._verdict.get(key, 0.0) for key in ("frequency_offset", "bandwidth"))
        is_near = self._channel and abs(offset - self._channel.offset) <= RECENTRING_SHARE * width
        settings = self.input.receiver.settings
        if is_near and self._channel_settings == settings:
            return
        self._close_channel()
        self._channel_settings, rate = settings, settings.sample_rate
        if self._output_rate > MAX_UPSAMPLING * rate:
            raise ParalimrError(f"the sample rate {rate:g} is too far below output_rate")
        self._channel = self._new_channel(offset, rate, self._output_rate, self._bandwidth)
        centre = self._verdict.get("frequency")
        self._settings_owed["rx_rate"] = pmt.from_double(self._output_rate)
        if centre is not None:
            self._settings_owed["rx_freq"] = pmt.from_double(centre)
        self._settings_owed[messages.SETUP_KEY] = messages.setup_to_pmt(
            self.input.model_labels, Settings(self._output_rate, centre), "gate"
        )

    def _close_channel(self) -> None:
        if self._channel:
            self._line.append(self._channel.push(np.empty(0, np.complex64), last=True))
            self._channel, self._place = None, self._line.received
