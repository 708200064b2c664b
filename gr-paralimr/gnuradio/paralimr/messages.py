"""The PMT keys, ports and values that the blocks exchange."""

import os
from typing import Any

import pmt

from paralimr import ParalimrError, Verdict
from paralimr.receiver_tags import RETUNE_ARGUMENTS, retune_arguments

MODULATION = pmt.intern("modulation")
MODULATION_INFO = pmt.intern("modulation_info")
MODULATION_SKIPPED = pmt.intern("modulation_skipped")
VERDICTS_PORT = pmt.intern("verdicts")
MODEL_PORT = pmt.intern("model")
SOURCE_ID = pmt.intern("paralimr")
WORK_DONE = -1

_FIELD_KEYS = tuple(map(pmt.intern, Verdict._fields))
_FIELD_CONVERTERS = (pmt.intern, pmt.from_double, pmt.from_uint64, pmt.from_uint64) + (
    pmt.from_double,
) * 5


def verdict_to_pmt(verdict: Verdict) -> Any:
    """A dictionary of the known fields. `pmt.to_pmt` would take several times as long."""
    entries = pmt.make_dict()
    for key, convert, value in zip(_FIELD_KEYS, _FIELD_CONVERTERS, verdict, strict=True):
        if value is not None:
            entries = pmt.dict_add(entries, key, convert(value))
    return entries


def time_to_pmt(seconds: float) -> Any:
    whole, fraction = divmod(max(0.0, seconds), 1)
    return pmt.make_tuple(pmt.from_uint64(int(whole)), pmt.from_double(fraction))


def retune_of(tag: Any) -> dict[str, float]:
    """What a receiver's tag means as arguments of `Recognizer.retune`; nothing for other tags."""
    key = pmt.symbol_to_string(tag.key) if pmt.is_symbol(tag.key) else ""
    try:
        return retune_arguments(key, pmt.to_python(tag.value)) if key in RETUNE_ARGUMENTS else {}
    except ValueError:  # a kind of PMT that Python has no form for
        return {}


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
