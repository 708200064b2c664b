"""The classifier's stream block: it holds samples back until their verdicts are in."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.delay_line import DelayLine
from gnuradio.paralimr.model_loader import ModelLoader
from gnuradio.paralimr.pace import Pace
from gnuradio.paralimr.stream_end import StreamEnd
from gnuradio.paralimr.tagged_input import TaggedInput
from gnuradio.paralimr.worker import Flush, Gap, Worker

from paralimr import NOISE, UNKNOWN, ParalimrError, Recognizer, Verdict

MAX_QUEUED_SAMPLES = 1 << 20
MAX_TRIAL_SAMPLES = 7 << 19
"""The queue grows to this while it is being seen whether anything paces the source."""
MAX_READY_SAMPLES = 1 << 20
MAX_HELD_SAMPLES = 1 << 22
"""While skipping, samples leave after this many even if a stuck model owes their verdict."""
SECONDS_BETWEEN_WARNINGS = 30
WAIT_SECONDS = 0.002


class Tagger(gr.basic_block):
    def __init__(
        self,
        recognizer: Recognizer,
        make_recognizer: Callable[[str], Recognizer],
        max_delay: float,
        may_skip: bool,
        end: StreamEnd,
    ) -> None:
        gr.basic_block.__init__(self, "paralimr_classifier", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.message_port_register_out(messages.VERDICTS_PORT)
        self.message_port_register_in(messages.MODEL_PORT)
        self.set_msg_handler(messages.MODEL_PORT, self.handle_model_message)
        self._log = gr.logger("paralimr.classifier")
        self._make_recognizer = make_recognizer
        self._max_delay = max_delay
        self._may_skip, self._end = may_skip, end
        self.input = TaggedInput(recognizer.sample_rate, recognizer.frequency, self._log.warn)
        self._classes = recognizer.model.card.classes
        self._begin_run()
        self._running = self._abandoned = False
        self.worker = Worker(recognizer, self._log.error)
        self.loader = ModelLoader(self._load_model, self._log.error)

    def _begin_run(self) -> None:
        self.skipped_samples = self._skipped_when_warned = 0
        self._warned_at = -float("inf")
        self._line, self._pace = DelayLine(), Pace(self._end.inlet)
        self._settled = self._flushed_at = 0
        self._setup: object = None

    def handle_model_message(self, message: Any) -> None:
        try:
            self.loader.request(messages.model_name_of(message))
        except ParalimrError as error:
            self._log.error(f"keeping the present model: {error}")

    def abandon(self) -> None:
        """Nobody refers to the block any more: hold an engine only while a flowgraph runs it."""
        self._abandoned = True
        if not self._running:
            self.worker.recognizer.engine.close()

    def start(self) -> bool:
        self._running = True
        if self.input.begins_run(self):
            self._begin_run()
            self.worker.restart(self.input.receiver.settings)
        self.worker.start()
        return True

    def stop(self) -> bool:
        self.loader.wait()
        self.worker.stop()
        self._running = False
        for block in (self, self._end.inlet):
            # GNU Radio notes the size that it gave as a limit, and would restart with a small one.
            block.set_max_output_buffer(0, -1)
        self._warn_of_skipping()
        if self._abandoned:
            self.abandon()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        has_work = self.worker.busy or self._ready() > 0
        unfinished = self._flushed_at < self._line.received
        return [0 if has_work or (unfinished and self._end.is_near()) else 1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            taken = self._take(input_items[0])
            idle = not taken and not self._ready()
            verdicts, self._settled = self.worker.collect(WAIT_SECONDS if idle else 0)
            for verdict in verdicts:
                if isinstance(verdict, Gap):
                    self._report(verdict)
                else:
                    self._announce(verdict)
            return self._line.release_from(self, output_items[0], self._ready())
        except Exception as error:  # one that escaped would hang the flowgraph
            self._log.error(f"stopping: {error!r}")
            return messages.WORK_DONE

    def _take(self, offered: np.ndarray) -> int:
        if self._end.is_reached(len(offered)) and self._flushed_at < self._line.received:
            self._flushed_at = self._line.received
            self.worker.submit(Flush())
        if not len(offered) or self._ready() >= MAX_READY_SAMPLES:
            return 0
        rate = self.input.receiver.settings.sample_rate
        if not self._makes_room(rate):
            return 0
        self._pace.took(len(offered), rate)
        for samples, tags, changes in self.input.parts(self, offered.copy()):
            for tag in tags:
                self._line.add_tag(self._line.received, tag.key, tag.value, tag.srcid)
            for settings in changes:
                self.worker.submit(settings)
            self._tag_setup()
            self._line.append(samples)
            self.worker.submit(samples)
        self.consume(0, len(offered))
        return len(offered)

    def _makes_room(self, sample_rate: float) -> bool:
        """Whether the worker can be given more samples, by skipping those before if need be."""
        if (queued := self.worker.queued_samples) < MAX_QUEUED_SAMPLES:
            return True
        if not (self._may_skip and sample_rate):
            return False
        may_wait = self._pace.may_wait()
        if queued < MAX_TRIAL_SAMPLES and self._pace.may_be_unpaced(queued):
            return True
        if not may_wait:
            self.worker.skip_queued_samples()
        return not may_wait

    def _tag_setup(self) -> None:
        if self._setup != (setup := (self._classes, self.input.receiver.settings)):
            self._setup = setup
            labels = tuple(dict.fromkeys((*setup[0], NOISE, UNKNOWN)))
            self._line.add_tag(
                self._line.received,
                messages.MODULATION_SETUP,
                messages.setup_to_pmt(labels, setup[1]),
                messages.SOURCE_ID,
            )

    def _ready(self) -> int:
        """How many samples may leave now."""
        line = self._line
        end = max(self._settled, line.received - MAX_HELD_SAMPLES)
        if allowed := self._max_delay * self.input.receiver.settings.sample_rate:
            # The last sample stays behind, to carry any tags that are late.
            end = max(end, line.received - max(1, int(allowed)))
        return max(0, end - line.released)

    def _announce(self, verdict: Verdict) -> None:
        info, label = messages.verdict_to_pmt(verdict), pmt.intern(verdict.label)
        self._line.add_tag(verdict.sample_start, messages.MODULATION, label, messages.SOURCE_ID)
        self._line.add_tag(verdict.sample_start, messages.MODULATION_INFO, info, messages.SOURCE_ID)
        self.message_port_pub(messages.VERDICTS_PORT, info)

    def _report(self, gap: Gap) -> None:
        count = pmt.from_uint64(gap.sample_count)
        self._line.add_tag(gap.sample_start, messages.MODULATION_SKIPPED, count, messages.SOURCE_ID)
        self.skipped_samples += gap.sample_count
        if time.monotonic() - self._warned_at > SECONDS_BETWEEN_WARNINGS:
            self._warn_of_skipping()

    def _warn_of_skipping(self) -> None:
        if self.skipped_samples > self._skipped_when_warned:
            self._log.warn(
                f"too slow for the sample rate: {self.skipped_samples:,} of "
                f"{self._line.received:,} samples have passed unclassified"
            )
            self._skipped_when_warned, self._warned_at = self.skipped_samples, time.monotonic()

    def _load_model(self, name: str) -> None:
        recognizer = self._make_recognizer(name)
        self.worker.submit(recognizer)
        self._classes = recognizer.model.card.classes
        self._log.info(f"now using {recognizer.model.path}")
