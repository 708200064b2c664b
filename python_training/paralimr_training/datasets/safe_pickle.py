"""Reading a pickle of NumPy arrays without letting it call anything."""

import codecs
import io
import pickle
from typing import Any, ClassVar

import numpy as np


class _PickledDtype:
    def __init__(self, code: str, *_: object) -> None:
        if code not in ("f2", "f4", "f8", "i1", "i2", "i4", "i8") and not code.startswith("U"):
            raise pickle.UnpicklingError(f"it holds arrays of type {code!r}")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class PickledArray:
    """Stands in for ndarray, whose own unpickling trusts the file with sizes and pointers."""

    array: np.ndarray

    def __init__(self, *_: object) -> None:
        self.array = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, fortran, content = state
        self.array = _from_buffer(content, dtype, shape, "F" if fortran else "C").array


def _from_buffer(
    content: bytes | str, dtype: _PickledDtype, shape: tuple[int, ...], order: Any, axes: Any = None
) -> PickledArray:
    raw = content.encode("latin1") if isinstance(content, str) else content
    pickled = PickledArray()
    flat = np.frombuffer(raw, dtype.dtype)
    pickled.array = (
        flat.reshape(shape).transpose(axes) if axes else flat.reshape(shape, order=order)
    )
    return pickled


def _scalar(dtype: _PickledDtype, content: bytes | str) -> object:
    return _from_buffer(content, dtype, (), "C").array.item()


def _encode(text: str, _encoding: str) -> bytes:
    """How Python 3 writes bytes in the old protocols."""
    return codecs.encode(text, "latin1")


class _ArrayUnpickler(pickle.Unpickler):
    STAND_INS: ClassVar[dict[tuple[str, str], object]] = {
        ("numpy", "ndarray"): PickledArray,
        ("numpy", "dtype"): _PickledDtype,
        ("numpy.core.multiarray", "_reconstruct"): PickledArray,
        ("numpy.core.multiarray", "scalar"): _scalar,
        ("numpy.core.numeric", "_frombuffer"): _from_buffer,
        ("_codecs", "encode"): _encode,
    }

    def find_class(self, module: str, name: str) -> Any:
        stand_in = self.STAND_INS.get((module.replace("numpy._core", "numpy.core"), name))
        if stand_in is None:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}, which is not allowed")
        return stand_in


def load_arrays(content: bytes) -> object:
    """Unpickle `content`, with a `PickledArray` wherever it held an array."""
    # Protocol 0 is text, in which a carriage return can only come from a line-end conversion.
    if content.startswith((b"(dp0\r", b"(dp1\r")):
        content = content.replace(b"\r\n", b"\n")
    return _ArrayUnpickler(io.BytesIO(content), encoding="latin1").load()
