"""The classifier's stream block: it holds samples back until their verdicts are in."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pmt
from gnuradio import gr
from gnuradio.paralimr import messages
from gnuradio.paralimr.delay_line import DelayLine
from gnuradio.paralimr.model_loader import ModelLoader
from gnuradio.paralimr.worker import Flush, Retune, Worker

from paralimr import ParalimrError, Recognizer, Verdict

MAX_QUEUED_SAMPLES = 1 << 18
MAX_READY_SAMPLES = 1 << 18
WAIT_SECONDS = 0.002
WORK_DONE = -1


class Tagger(gr.basic_block):
    def __init__(
        self,
        recognizer: Recognizer,
        make_recognizer: Callable[[str], Recognizer],
        max_delay: float,
        upstream_done: Callable[[], bool],
    ) -> None:
        gr.basic_block.__init__(self, "paralimr_classifier", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.message_port_register_out(messages.VERDICTS_PORT)
        self.message_port_register_in(messages.MODEL_PORT)
        self.set_msg_handler(messages.MODEL_PORT, self.handle_model_message)
        self._log = gr.logger("paralimr.classifier")
        self._make_recognizer = make_recognizer
        self._max_delay = max_delay
        self._upstream_done = upstream_done
        self._line = DelayLine()
        self._settled = 0
        self._flushed_at = 0
        self._empty_calls_after_done = 0
        self._running = self._abandoned = False
        self.worker = Worker(recognizer, self._log.error)
        self.loader = ModelLoader(self._load_model, self._log.error)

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
        self._running, self._empty_calls_after_done = True, 0
        self.worker.start()
        return True

    def stop(self) -> bool:
        self.loader.wait()
        self.worker.stop()
        self._running = False
        if self._abandoned:
            self.abandon()
        return True

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        # Asking for input once upstream is done ends the block at once, with its samples unsent.
        has_work = self.worker.busy or self._ready() > 0
        unfinished = self._flushed_at < self._line.received
        return [0 if has_work or (unfinished and self._upstream_done()) else 1]

    def general_work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            taken = self._take(input_items[0])
            idle = not taken and not self._ready()
            verdicts, self._settled = self.worker.collect(WAIT_SECONDS if idle else 0)
            for verdict in verdicts:
                self._announce(verdict)
            return self._pass_on(output_items[0])
        except Exception as error:  # one that escaped would hang the flowgraph
            self._log.error(f"stopping: {error!r}")
            return WORK_DONE

    def _take(self, offered: np.ndarray) -> int:
        if not len(offered):
            self._flush_at_the_end()
            return 0
        self._empty_calls_after_done = 0
        if self.worker.queued_samples >= MAX_QUEUED_SAMPLES or self._ready() >= MAX_READY_SAMPLES:
            return 0
        samples, first_read = offered.copy(), self.nitems_read(0)
        retunes: dict[int, dict[str, float]] = {}
        for tag in self.get_tags_in_window(0, 0, len(samples)):
            place = tag.offset - first_read
            self._line.add_tag(self._line.received + place, tag.key, tag.value, tag.srcid)
            if arguments := messages.retune_of(tag):
                retunes.setdefault(place, {}).update(arguments)
        self._line.append(samples)
        submitted = 0
        for place in sorted(retunes):
            self.worker.submit(samples[submitted:place])
            self.worker.submit(Retune(retunes[place]))
            submitted = place
        self.worker.submit(samples[submitted:])
        self.consume(0, len(samples))
        return len(samples)

    def _flush_at_the_end(self) -> None:
        if self._flushed_at < self._line.received and self._upstream_done():
            # The first such call may have been sized just before the last samples arrived.
            self._empty_calls_after_done += 1
            if self._empty_calls_after_done >= 2:
                self._flushed_at = self._line.received
                self.worker.submit(Flush())

    def _ready(self) -> int:
        """How many samples may leave now."""
        line, end = self._line, self._settled
        if allowed := self._max_delay * self.worker.recognizer.sample_rate:
            # The last sample stays behind, to carry any tags that are late.
            end = max(end, line.received - max(1, int(allowed)))
        return max(0, end - line.released)

    def _announce(self, verdict: Verdict) -> None:
        info, label = messages.verdict_to_pmt(verdict), pmt.intern(verdict.label)
        self._line.add_tag(verdict.sample_start, messages.MODULATION, label, messages.SOURCE_ID)
        self._line.add_tag(verdict.sample_start, messages.MODULATION_INFO, info, messages.SOURCE_ID)
        self.message_port_pub(messages.VERDICTS_PORT, info)

    def _pass_on(self, output: np.ndarray) -> int:
        count, written = min(len(output), self._ready()), self.nitems_written(0)
        for place, tag in self._line.tags_within(count):
            self.add_item_tag(0, written + place, *tag)
        self._line.release_into(output[:count])
        return count

    def _load_model(self, name: str) -> None:
        recognizer = self._make_recognizer(name)
        self.worker.submit(recognizer)
        self._log.info(f"now using {recognizer.model.path}")
