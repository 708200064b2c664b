"""paralimr doctor"""

import subprocess
import sys
from typing import NamedTuple

import click

from paralimr import ParalimrError
from paralimr_cli.companion import companion_environment

PATIENCE_SECONDS = 120
PIP = f"{sys.executable} -m pip install"
REINSTALL = f"from the checkout, run: {PIP} --force-reinstall --no-deps ."


class Check(NamedTuple):
    name: str
    code: str
    """Prints what it found, or fails. It has a process of its own, as a bad library may crash."""
    fix: str
    needs: str = ""


_ENGINE = """
from paralimr import load_model
from paralimr.engines import open_engine
print(open_engine(load_model("live"), {!r}, {!r}).name)
"""
CHECKS = (
    Check(
        "GNU Radio",
        """
from importlib.util import find_spec
found = find_spec("gnuradio.gr")  # not imported, which the wrong NumPy would make fail
assert found, "this Python has no GNU Radio"
print(found.submodule_search_locations[0].removesuffix("gr")[:-1])
""",
        "install GNU Radio 3.10.5 to 3.10.12 (sudo apt install gnuradio, or radioconda), and make "
        "this environment from its Python with --system-site-packages, as make setup does",
    ),
    Check(
        "NumPy",
        """
import numpy
try:
    from gnuradio import blocks, gr
except Exception as error:
    cause = (str(error).strip() or type(error).__name__).splitlines()[0]
    raise SystemExit(f"GNU Radio does not load with NumPy {numpy.__version__}: {cause}")
graph, sink = gr.top_block(), blocks.vector_sink_c()
graph.connect(blocks.vector_source_c(numpy.arange(3, dtype="complex64")), sink)
graph.run()
assert list(sink.data()) == [0, 1, 2], "samples change on their way into GNU Radio"
print(f"{numpy.__version__}, with GNU Radio {gr.version()}")
""",
        "use the major version that GNU Radio was built for; on Debian 12 and Ubuntu 24.04: "
        f'{PIP} "numpy<2"',
        needs="GNU Radio",
    ),
    Check("CPU engine", _ENGINE.format("cpu", "openvino"), f"{PIP} --upgrade openvino"),
    Check("TorchScript", _ENGINE.format("cpu", "torchscript"), f"{PIP} --upgrade torch"),
    Check(
        "GPU",
        f"""
from paralimr.engines import has_nvidia_driver
if not has_nvidia_driver():
    raise SystemExit(print("no NVIDIA driver, so the CPU is used"))
{_ENGINE.format("cuda", "auto")}
""",
        "install a PyTorch built for your driver's CUDA version (pytorch.org), or use device=cpu",
        needs="TorchScript",
    ),
    Check(
        "blocks",
        """
import re
from gnuradio import blocks, gr, paralimr
release = [int(part) for part in re.findall("[0-9]+", gr.version())[:3]]
assert release >= [3, 10, 5] or release[0] != 3, f"GNU Radio {gr.version()} is too old"
graph, sink = gr.top_block(), blocks.vector_sink_c()
graph.connect(blocks.vector_source_c([1] * 1000), paralimr.classifier(device="cpu"), sink)
graph.run()
assert len(sink.data()) == 1000 and sink.tags(), "the classifier lost samples or gave no tags"
print("a flowgraph runs")
""",
        f"use GNU Radio 3.10.5 to 3.10.12, and mend any fault above; then, {REINSTALL}",
        needs="NumPy",
    ),
    Check(
        "Companion",
        """
import gi
gi.require_version("Gtk", "3.0")
import gnuradio.grc.core.platform
from paralimr_cli.companion import blocks_folder, companion_command
assert companion_command(), "gnuradio-companion is not on the PATH"
assert blocks_folder(), "the block definitions are missing"
print("paralimr companion finds the blocks in", blocks_folder())
""",
        "install Companion (Debian: gnuradio and gir1.2-gtk-3.0; conda: gnuradio-grc); if the "
        f"definitions are missing, {REINSTALL}",
        needs="NumPy",
    ),
    Check(
        "Qt display",
        "from gnuradio import qtgui; from PyQt5 import QtCore; print('Qt', QtCore.qVersion())",
        "install GNU Radio's Qt blocks (Debian: gnuradio; conda: gnuradio-qtgui)",
        needs="NumPy",
    ),
    Check("ZeroMQ", "import zmq; print(zmq.zmq_version())", f"{PIP} pyzmq"),
)


@click.command()
def doctor() -> None:
    """Check the installation, and give the fix for each fault."""
    passed, faults = {""}, 0
    for check in CHECKS:
        if check.needs not in passed:
            click.echo(f"-      {check.name}: not checked without {check.needs}")
            continue
        is_sound, finding = _outcome(check)
        click.echo(f"{'ok' if is_sound else 'FAULT':7}{check.name}: {finding}")
        if is_sound:
            passed.add(check.name)
        else:
            faults += 1
            click.echo(f"       fix: {check.fix}")
    if faults:
        raise ParalimrError(f"{faults} of {len(CHECKS)} checks failed")


def _outcome(check: Check) -> tuple[bool, str]:
    try:
        result = subprocess.run(
            # Without this, a folder named gnuradio where the user stands could pass for it.
            [sys.executable, "-c", f"import sys; del sys.path[0]\n{check.code}"],
            env=companion_environment(),
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False, f"no answer in {PATIENCE_SECONDS} s"
    lines = (result.stderr if result.returncode else result.stdout).strip().splitlines()
    return not result.returncode, lines[-1] if lines else f"it crashed ({result.returncode})"
