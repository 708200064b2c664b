"""Knowing when a stream has ended. A Python block cannot ask that, but it can ask a stock block."""

from gnuradio import blocks, gr

BUFFER_ITEMS = 1 << 17


class StreamEnd:
    def __init__(self) -> None:
        self.inlet = blocks.copy(gr.sizeof_gr_complex)
        """Goes straight before the Python block."""
        self.inlet.set_min_output_buffer(0, BUFFER_ITEMS)
        self._empty_calls = 0

    def is_near(self) -> bool:
        """From now on, asking for input would end the block at once, with its samples unsent."""
        return bool(self.inlet.detail().done())

    def is_reached(self, offered: int) -> bool:
        """Call on each `work`. The first empty one may be sized just before the last samples."""
        self._empty_calls = 0 if offered or not self.is_near() else self._empty_calls + 1
        return self._empty_calls >= 2
