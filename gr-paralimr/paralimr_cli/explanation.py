"""One transmission's figures in words, for the terminal and for its page."""

from collections.abc import Callable, Mapping
from typing import Any

from paralimr import NOISE, UNKNOWN, Details, Transmission
from paralimr.units import format_hertz

SHOWN_LABELS = 5

_WORDED: dict[str, tuple[str, Callable[[Any], str]]] = {
    "frequency": ("frequency", lambda hertz: format_hertz(hertz, 8)),
    "frequency_offset": ("offset", lambda hertz: "+" * (hertz > 0) + format_hertz(hertz, 5)),
    "bandwidth": ("bandwidth", lambda hertz: format_hertz(hertz, 3)),
    "snr_db": ("SNR", "{:.0f} dB".format),
    "symbol_rate": ("symbol rate", lambda baud: format_hertz(baud, 5, "Bd")),
    "deviation": ("deviation", lambda hertz: "±" + format_hertz(hertz, 3)),
    "subcarrier_spacing": ("subcarrier spacing", lambda hertz: format_hertz(hertz, 4)),
    "chirp_rate": ("chirp rate", lambda rate: format_hertz(rate, 3, "Hz/s")),
    "sideband": ("sideband", str),
    "drift": ("drift", lambda rate: format_hertz(rate, 2, "Hz/s")),
    "clipped": ("clipped", lambda _: "yes"),
    "bursts": ("bursts", "{:,}".format),
    "duty_cycle": ("duty cycle", "{:.0%}".format),
    "burst_period": ("burst period", "{:.4g} s".format),
}


def figure_rows(found: Transmission, sample_rate: float) -> list[tuple[str, str]]:
    rows = [("label", f"{found.label}, {found.confidence:.0%}")]
    if found.label == UNKNOWN and found.details and likeliest(found.details)[0][0] == NOISE:
        rows = [("label", f"{UNKNOWN}: a signal, but {found.confidence:.0%} like noise")]
    if found.protocol:
        rows.append(("protocol", found.protocol))
    if found.family:
        sure = f", {found.family_confidence:.0%}" if found.family_confidence else ""
        rows.append(("family", found.family + sure))
    rows.append(("start", f"{found.sample_start / sample_rate:.4f} s"))
    rows.append(("length", f"{found.sample_count / sample_rate:.4f} s"))
    return rows + worded(found.as_dict())


def worded(figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, word(figures[key])) for key, (name, word) in _WORDED.items() if key in figures]


def likeliest(details: Details) -> list[tuple[str, float]]:
    return sorted(details.probabilities.items(), key=lambda each: -each[1])[:SHOWN_LABELS]
