"""The one exception that means "your input is wrong", as opposed to "our code is"."""


class ParalimrError(Exception):
    """A fault that the user can mend. Its message is one line and names the cause."""


def first_line(error: BaseException) -> str:
    """A library's exception, cut down to fit inside a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__
