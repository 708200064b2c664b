"""What the classifier and survey blocks share: their wiring, and their methods."""

import os
import weakref
from pathlib import Path

from gnuradio import blocks, gr
from gnuradio.paralimr.feeder import Feeder
from gnuradio.paralimr.lifetime import keep_alive
from gnuradio.paralimr.stream_end import BUFFER_ITEMS, StreamEnd


class ListeningBlock(gr.hier_block2):
    def __init__(
        self, name: str, feeder: Feeder, end: StreamEnd, ports: list[str], has_output: bool
    ) -> None:
        size, outputs = gr.sizeof_gr_complex, int(has_output)
        gr.hier_block2.__init__(
            self,
            name,
            gr.io_signature(1, 1, size),
            gr.io_signature(outputs, outputs, size * outputs),
        )
        self._feeder = feeder
        keep_alive(feeder)
        weakref.finalize(self, feeder.abandon).atexit = False
        feeder.set_min_output_buffer(0, BUFFER_ITEMS)
        # With this, the output may be left unconnected, and the last messages are not lost.
        self.connect(self, end.inlet, feeder, blocks.null_sink(size))
        if has_output:
            self.connect(feeder, self)
        self.message_port_register_hier_in("model")
        self.msg_connect(self, "model", feeder, "model")
        for port in ports:
            self.message_port_register_hier_out(port)
            self.msg_connect(feeder, port, self, port)

    def set_model(self, model: str | os.PathLike[str]) -> None:
        """Load a model in the background and switch to it. A bad one is logged and ignored."""
        self._feeder.loader.request(os.fspath(model))

    def model_path(self) -> Path:
        """The model that is in use now."""
        return self._feeder.worker.listener.model.path

    def skipped_samples(self) -> int:
        """How many have passed unclassified under overload, in this run."""
        return self._feeder.skipped_samples

    def set_sample_rate(self, sample_rate: float) -> None:
        self._feeder.input.state(sample_rate=sample_rate)

    def set_frequency(self, frequency: float | None) -> None:
        self._feeder.input.state(frequency=frequency)
