"""Running the blocks on GNU Radio's own scheduler."""

import time

import numpy as np
import pmt
from gnuradio import blocks, gr


def tag(offset, key, value):
    made = gr.tag_t()
    made.offset, made.key, made.value = offset, pmt.intern(key), pmt.to_pmt(value)
    made.srcid = pmt.intern("upstream")
    return made


class Bench:
    """A source, then `block`, then sinks for its samples, tags and messages."""

    def __init__(self, block, samples, tags=(), chunk=0, repeat=False, before=(), after=()):
        self.graph, self.sink, self.store = (
            gr.top_block(),
            blocks.vector_sink_c(),
            blocks.message_debug(),
        )
        chunker = blocks.copy(gr.sizeof_gr_complex)
        if chunk:
            chunker.set_max_noutput_items(chunk)
        source = blocks.vector_source_c(samples, repeat, tags=list(tags))
        self.graph.connect(source, chunker, *before, block, *after, self.sink)
        self.graph.msg_connect(block, "verdicts", self.store, "store")

    def run(self):
        self.graph.run()
        return self

    def samples(self):
        return np.array(self.sink.data(), np.complex64)

    def tags(self, key):
        return [(t.offset, pmt.to_python(t.value)) for t in self.sink.tags() if str(t.key) == key]

    def messages(self):
        return [pmt.to_python(self.store.get_message(n)) for n in range(self.store.num_messages())]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
