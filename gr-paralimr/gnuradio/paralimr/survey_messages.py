"""A survey's messages, read back. Each is None for a message of any other kind."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, get_args, get_type_hints

import numpy as np
import pmt

from paralimr import Transmission
from paralimr.coverage import Coverage
from paralimr.recordings.sigmf_metadata import LATEST_DATE
from paralimr.stream import Settings
from paralimr.transmission import Burst


def _finite(value: Any) -> float:
    if not math.isfinite(number := pmt.to_double(value)):
        raise ValueError(number)
    return float(number)


_READERS: dict[type, Callable[[Any], Any]] = {
    str: pmt.symbol_to_string,
    bool: pmt.to_bool,
    int: pmt.to_uint64,
    float: _finite,
}
_BURST_SETTINGS = [(name, pmt.intern(name), _finite) for name in ("rx_rate", "rx_freq", "rx_time")]

Fields = Sequence[tuple[str, Any, Callable[[Any], Any]]]


@cache
def _fields(record: type) -> Fields:
    kinds = {name: (get_args(hint) or (hint,))[0] for name, hint in get_type_hints(record).items()}
    return [
        (name, pmt.intern(name), _READERS[kind])
        for name, kind in kinds.items()
        if kind in _READERS and name != "band"
    ]


def _entries(message: Any, fields: Fields) -> dict[str, Any]:
    """`pmt.to_python` would take ten times as long."""
    values = ((name, read, pmt.dict_ref(message, key, pmt.PMT_NIL)) for name, key, read in fields)
    return {name: read(value) for name, read, value in values if not pmt.is_null(value)}


def _record(kind: type, message: Any) -> Any:
    try:
        record = kind(**_entries(message, _fields(kind)))
    except (TypeError, ValueError):
        return None
    return record if 0 <= (record.time or 0) + (record.duration or 0) < LATEST_DATE else None


def transmission_of(message: Any) -> Transmission | None:
    return _record(Transmission, message)


def coverage_of(message: Any) -> Coverage | None:
    return _record(Coverage, message)


def burst_of(message: Any) -> Burst | None:
    """Its place in the stream is not read."""
    if not (pmt.is_pair(message) and pmt.is_c32vector(pmt.cdr(message))):
        return None
    if not (found := transmission_of(pmt.car(message))):
        return None
    rate, frequency, time = map(
        _entries(pmt.car(message), _BURST_SETTINGS).get, ("rx_rate", "rx_freq", "rx_time")
    )
    samples = np.array(pmt.c32vector_elements(pmt.cdr(message)), np.complex64)
    return Burst(found, samples, 0, 0, 0, Settings(rate or 0, frequency, time))
