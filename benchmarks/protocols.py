"""The protocol names that real recordings get, and teaching one as a kind.

python benchmarks/protocols.py DATA [--kind FOLDER]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from measuring import row_for
from off_air import SETS, our_label, recordings
from paralimr import Surveyor

SYSTEMS = {
    # How a file's name starts: its system, and where the signal lies if that is fixed.
    "aero_": ("Inmarsat Aero", 1546e6),
    "adsb_": ("ADS-B", 1090e6),
    "dmr_": ("DMR", None),
    "naimish_wbfm": ("Broadcast FM", 100e6),
    "kiwi_hfdl": ("HFDL", None),
    "gopher_p25": ("P25", None),
    "horus_binary": ("Horus Binary", None),
    "horus_wenet": ("Wenet", 443.5e6),
    "navtex_": ("NAVTEX", 518e3),
    "rtty_dwd": ("RTTY", None),
    "horus_rtty": ("RTTY", None),
    **dict.fromkeys(("hamfist_", "ct1ete_10MHz", "ct1ete_seeds2"), ("Morse", None)),
    "dcf77_": ("DCF77", 77.5e3),
    "lora_": ("LoRa", None),
    "ft8_": ("FT8", None),
    "kiwi_ale": ("2G ALE", None),
    "codec2_": ("FreeDV 700D", None),
    "wifi_": ("Wi-Fi", None),
    "lte_": ("LTE", None),
    "drm_": ("DRM", None),
    "meteor_": ("LRPT", 137.1e6),
    "ble_": ("Bluetooth LE", 2402e6),
    "zigbee_": ("Zigbee", 2425e6),
}
RELATED = {"cv2x_": "LTE"}
"""Not counted among those in the table, but not wrong under that name."""


def names(data, model):
    counts = dict.fromkeys(("in the table", "right", "alone", "wrong", "all"), 0)
    for entry, recording in (each for name in SETS for each in recordings(data, name)):
        file, rate = entry["file"], recording.sample_rate
        system, place = next((v for k, v in SYSTEMS.items() if file.startswith(k)), (None, None))
        related = next((v for k, v in RELATED.items() if file.startswith(k)), None)
        centre = place and place - entry.get("offset", 0) * rate
        surveyor = Surveyor(
            model,
            sample_rate=rate,
            frequency=centre,
            is_real=recording.datatype.is_real,
            device="cpu",
        )
        samples = np.concatenate([block for _, block in recording.stretches()])
        band = (entry["offset"], entry["width"]) if "offset" in entry else ()
        row = row_for(surveyor, samples, *entry["signal"], *band)
        given = row.protocol.split(" or ") if row and row.protocol else []
        is_wrong = bool(given) and system not in given and related not in given
        outcomes = bool(system), system in given, given == [system], is_wrong, True
        for key, outcome in zip(counts, outcomes, strict=True):
            counts[key] += outcome
        if (system or given) and given != [system]:
            shown = row.as_dict().items() if row else ()
            figures = {k: round(v, 3) for k, v in shown if isinstance(v, float) and "freq" not in k}
            print(f"  {file}: {row and row.label}, {given}, for {system} {figures}")
    print(counts)


def taught_kind(data, folder):
    folder.mkdir()
    addition, start = f"DMR={data}/off-air/dmr_call_48k.sigmf-meta", time.perf_counter()
    command = [sys.executable, "-m", "paralimr_cli", "learn", "live", "--add", addition]
    subprocess.run([*command, "--out", model := folder / "dmr.pt"], check=True)
    print(f"taught in {time.perf_counter() - start:.1f} s; these change:")
    for entry, recording in (each for name in SETS for each in recordings(data, name)):
        before, after = (our_label(each, entry, recording) for each in ("live", model))
        if before != after:
            print(f"  {entry['file']}: {before} to {after}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds off-air/ and more-off-air/")
    parser.add_argument("--kind", type=Path, help="teach DMR instead, into this new folder")
    parser.add_argument("--model", default="live")
    arguments = parser.parse_args()
    if arguments.kind:
        taught_kind(arguments.data, arguments.kind)
    else:
        names(arguments.data, arguments.model)


if __name__ == "__main__":
    main()
