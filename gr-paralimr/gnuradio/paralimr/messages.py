"""The PMT keys, ports and values that the blocks exchange."""

import os
from functools import cache, lru_cache
from typing import Any, NamedTuple

import pmt
from pmt import acons, from_double, from_uint64

from paralimr import ParalimrError, Verdict
from paralimr.stream import Announcement, Settings

MODULATION = pmt.intern("modulation")
MODULATION_INFO = pmt.intern("modulation_info")
MODULATION_SKIPPED = pmt.intern("modulation_skipped")
SETUP_KEY = "modulation_setup"
MODULATION_SETUP = pmt.intern(SETUP_KEY)
VERDICTS_PORT = pmt.intern("verdicts")
TRANSMISSIONS_PORT = pmt.intern("transmissions")
BURSTS_PORT = pmt.intern("bursts")
COVERAGE_PORT = pmt.intern("coverage")
MODEL_PORT = pmt.intern("model")
SYSTEM_PORT = pmt.intern("system")
SOURCE_ID = pmt.intern("paralimr")
WORK_DONE = -1

_CONVERTERS = {str: pmt.intern, bool: pmt.from_bool, int: pmt.from_uint64}
_key = cache(pmt.intern)
_START, _CONFIDENCE, _TIME = map(_key, ("sample_start", "confidence", "time"))


def dictionary_of(entries: dict[str, Any]) -> Any:
    """Of texts, truths, counts and floats. `pmt.to_pmt` would take several times as long."""
    dictionary = pmt.make_dict()
    for key, value in entries.items():
        converted = _CONVERTERS.get(type(value), pmt.from_double)(value)
        dictionary = pmt.acons(_key(key), converted, dictionary)
    return dictionary


def verdict_to_pmt(verdict: Verdict) -> tuple[Any, Any]:
    """Its label and its dictionary. Those of raw windows share all that they can."""
    if not verdict.is_bare:
        return pmt.intern(verdict.label), dictionary_of(verdict.as_dict())
    label, own = _label_and_count(verdict.label, verdict.sample_count)
    own = acons(_START, from_uint64(verdict.sample_start), own)
    own = acons(_CONFIDENCE, from_double(verdict.confidence), own)
    return label, own if verdict.time is None else acons(_TIME, from_double(verdict.time), own)


@lru_cache(1024)
def _label_and_count(label: str, sample_count: int) -> tuple[Any, Any]:
    return pmt.intern(label), dictionary_of({"label": label, "sample_count": sample_count})


def time_to_pmt(seconds: float) -> Any:
    whole, fraction = divmod(max(0.0, seconds), 1)
    return pmt.make_tuple(pmt.from_uint64(int(whole)), pmt.from_double(fraction))


def key_of(tag: Any) -> str:
    return pmt.symbol_to_string(tag.key) if pmt.is_symbol(tag.key) else ""


def plain(value: Any) -> Any:
    """As Python has it, or None for a kind of PMT that Python has no form for."""
    try:
        return pmt.to_python(value)
    except ValueError:
        return None


class Setup(NamedTuple):
    """What our blocks tell those downstream, at the start and whenever it changes."""

    labels: tuple[str, ...]
    announcement: Announcement
    rate_from: str
    """"user", "tags", or "gate" for a stream that one made, whose rate overrides any stated."""


def setup_to_pmt(labels: tuple[str, ...], settings: Settings, rate_from: str = "user") -> Any:
    known = {"sample_rate": settings.sample_rate or None, "frequency": settings.frequency}
    entries = {key: float(value) for key, value in known.items() if value is not None}
    return pmt.to_pmt({"labels": list(labels), "rate_from": rate_from, **entries})


def setup_of(value: Any) -> Setup | None:
    if not isinstance(entries := plain(value), dict):
        return None
    announcement = {key: entries[key] for key in ("sample_rate", "frequency") if key in entries}
    return Setup(tuple(entries.get("labels", ())), announcement, entries.get("rate_from", ""))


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
