"""Knowing when a stream has ended. A Python block cannot ask that, but it can ask a stock block."""

from gnuradio import blocks, gr

from paralimr import ParalimrError

BUFFER_ITEMS = 1 << 17


class StreamEnd:
    def __init__(self) -> None:
        if not hasattr(getattr(gr, "block_detail", None), "done"):
            raise ParalimrError(
                f"GNU Radio {gr.version()} does not let a Python block see its stream end; "
                "use a release from 3.10.5 to 3.10.12"
            )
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
