"""Compiling a Companion flowgraph with grcc, for benchmarks and tests."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def compile_flowgraph(flowgraph: Path, folder: Path, blocks: Path = ROOT / "grc") -> Path:
    search_path = os.pathsep.join(filter(None, [str(blocks), os.environ.get("GRC_BLOCKS_PATH")]))
    environment = {**os.environ, "GRC_BLOCKS_PATH": search_path, "HOME": str(folder)}
    # Through this interpreter, because grcc runs each block's imports.
    command = [sys.executable, shutil.which("grcc"), "-o", folder, flowgraph]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stdout + result.stderr)
    return folder / f"{flowgraph.stem}.py"


def compiled(flowgraph: Path, folder: Path) -> type:
    """The flowgraph's top block class."""
    return runpy.run_path(str(compile_flowgraph(flowgraph, folder)))[flowgraph.stem]
