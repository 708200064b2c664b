"""GNU Radio keeps no reference to a Python block, and crashes if it runs one that was collected."""

_blocks: list[object] = []


def keep_alive(block: object) -> None:
    _blocks.append(block)
