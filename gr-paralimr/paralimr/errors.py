"""The one exception that means "your input is wrong", as opposed to "our code is"."""


class ParalimrError(Exception):
    """A fault that the user can mend. Its message is one line and names the cause."""


class MissingLibrary(ParalimrError):
    """A fault of the installation, and not of the user's file."""


def first_line(error: BaseException) -> str:
    """A library's exception, cut down to fit inside a one-line message."""
    lines = str(error).strip().splitlines()
    return lines[0][:200] if lines else type(error).__name__


def cause_line(error: BaseException) -> str:
    """TorchScript gives the cause after a traceback of its own, and CUDA before its hints."""
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return next((line for line in lines if "CUDA error" in line), lines[-1])[:200]
