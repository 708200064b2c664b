"""The PMT keys, ports and values that the blocks exchange."""

import os
from typing import Any

import pmt

from paralimr import ParalimrError, Verdict

MODULATION = pmt.intern("modulation")
MODULATION_INFO = pmt.intern("modulation_info")
VERDICTS_PORT = pmt.intern("verdicts")
MODEL_PORT = pmt.intern("model")
SOURCE_ID = pmt.intern("paralimr")

_FIELD_KEYS = tuple(map(pmt.intern, Verdict._fields))
_FIELD_CONVERTERS = (pmt.intern, pmt.from_double, pmt.from_uint64, pmt.from_uint64) + (
    pmt.from_double,
) * 5
_RETUNE_ARGUMENTS = {"rx_rate": "sample_rate", "rx_freq": "frequency", "rx_time": "time"}


def verdict_to_pmt(verdict: Verdict) -> Any:
    """A dictionary of the known fields. `pmt.to_pmt` would take several times as long."""
    entries = pmt.make_dict()
    for key, convert, value in zip(_FIELD_KEYS, _FIELD_CONVERTERS, verdict, strict=True):
        if value is not None:
            entries = pmt.dict_add(entries, key, convert(value))
    return entries


def retune_of(tag: Any) -> dict[str, float]:
    """What a receiver's tag means as arguments of `Recognizer.retune`; nothing for other tags."""
    argument = pmt.is_symbol(tag.key) and _RETUNE_ARGUMENTS.get(pmt.symbol_to_string(tag.key))
    if not argument:
        return {}
    try:
        value = pmt.to_python(tag.value)
        # UHD's time is a pair of whole and fractional seconds.
        number = float(sum(value) if isinstance(value, tuple) else value)
    except (TypeError, ValueError):
        return {}
    usable = abs(number) < float("inf") and (argument != "sample_rate" or number > 0)
    return {argument: number} if usable else {}


def model_name_of(message: Any) -> str:
    """The path in a symbol or a byte vector, alone, in a pair, or in a dictionary under "model"."""
    if pmt.is_pair(message) and not pmt.is_pair(pmt.car(message)):
        message = pmt.cdr(message)
    elif pmt.is_dict(message):
        message = pmt.dict_ref(message, MODEL_PORT, pmt.PMT_NIL)
    if pmt.is_symbol(message):
        return str(pmt.symbol_to_string(message))
    if pmt.is_u8vector(message):
        return os.fsdecode(bytes(pmt.u8vector_elements(message)))
    raise ParalimrError("a model message must hold a name or a path, as a symbol or as bytes")
