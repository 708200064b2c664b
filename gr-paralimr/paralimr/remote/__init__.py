"""Recognition for a radio on another computer, over ZeroMQ and without GNU Radio."""
