"""The network: a shared encoder feeding a growing classifier and, in parallel, a decoder.

One-dimensional layers are written as height-1 `Conv2d` in channels-last layout, which trains
about twice as fast as `Conv1d` and computes the same thing.
"""
