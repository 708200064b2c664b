"""The only places that import the inference libraries, which both report usage by default."""

import importlib
import os
import sys
from typing import Any

from paralimr.errors import MissingLibrary, cause_line


def import_openvino() -> Any:
    # OpenVINO sends an event on import unless this package cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        return importlib.import_module("openvino")
    except (ImportError, OSError) as error:
        raise MissingLibrary(
            f"OpenVINO, the CPU's engine, cannot be imported: {cause_line(error)}; "
            "try pip install --upgrade openvino"
        ) from error


def import_onnxruntime() -> Any:
    """For the baselines in tests and benchmarks; the product itself does not use it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    return importlib.import_module("onnxruntime")
