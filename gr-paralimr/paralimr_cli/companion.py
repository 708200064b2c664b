"""paralimr companion"""

import os
import shutil
import site
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click

import paralimr
from paralimr import ParalimrError

PACKAGES = Path(paralimr.__file__).resolve().parent.parent


def _installed(in_checkout: str, under_prefix: str, member: str) -> Path | None:
    places = [PACKAGES.parent / in_checkout, *(up / under_prefix for up in PACKAGES.parents)]
    return next((place for place in places if (place / member).is_file()), None)


def blocks_folder() -> Path | None:
    return _installed("grc", "share/gnuradio/grc/blocks", "paralimr_classifier.block.yml")


def companion_command() -> list[str] | None:
    """Companion runs flowgraphs with the interpreter that started it, which must be this one."""
    if sys.platform == "win32":  # its launcher there is an .exe, with a Python of its own
        return [sys.executable, "-m", "gnuradio.grc"] if find_spec("gnuradio.grc") else None
    # An environment's own comes first, whether or not the environment is active.
    folders = [str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]
    program = shutil.which("gnuradio-companion", path=os.pathsep.join(folders))
    return [sys.executable, program] if program else None


def companion_environment() -> dict[str, str]:
    """Companion looks in no virtual environment, and its flowgraphs must find our packages."""
    environment, is_on_path = dict(os.environ), str(PACKAGES) in site.getsitepackages()
    for name, folder in (
        ("GRC_BLOCKS_PATH", blocks_folder()),
        ("PYTHONPATH", None if is_on_path else PACKAGES),
    ):
        if folder:
            environment[name] = os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
    return environment


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", metavar="[FLOWGRAPH]...", nargs=-1, type=click.UNPROCESSED)
def companion(arguments: tuple[str, ...]) -> None:
    """Open GNU Radio Companion with the blocks, in this Python.

    A FLOWGRAPH is a file, or the name of an example such as playground.
    """
    command = companion_command()
    if command is None or blocks_folder() is None:
        missing = "gnuradio-companion" if command is None else "the block definitions"
        raise ParalimrError(f"cannot find {missing}; paralimr doctor gives the fix")
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        raise ParalimrError(
            "Companion needs a screen, and DISPLAY is not set; over SSH, use ssh -X"
        )
    command += map(_flowgraph, arguments)
    if sys.platform == "win32":  # where exec would return at once, and split arguments at spaces
        sys.exit(subprocess.call(command, env=companion_environment()))
    os.execve(sys.executable, command, companion_environment())


def _flowgraph(argument: str) -> str:
    """An example opens as a copy here, since Companion writes beside the file that it runs."""
    if argument.startswith("-") or Path(argument).is_file():
        return argument
    copy = Path(argument.removesuffix(".grc") + ".grc")
    if not copy.exists():
        examples = _installed("examples", "share/gnuradio/examples/paralimr", "playground.grc")
        names = sorted(path.stem for path in examples.glob("*.grc")) if examples else []
        if examples is None or str(copy.with_suffix("")) not in names:
            raise ParalimrError(f"{argument} is neither a file nor one of {', '.join(names)}")
        shutil.copyfile(examples / copy.name, copy)
    return str(copy)
