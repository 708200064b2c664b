#!/usr/bin/env python3
"""Runs the survey block on a generated, crowded band, and prints what it finds by the truth."""

import sys

import pmt
from crowded_band import SAMPLE_RATE, Station, on_the_air, stations
from gnuradio import blocks, gr, paralimr


def is_of(found: dict, station: Station) -> bool:
    is_on_time = abs(found["time"] - station.start) < 0.05
    return is_on_time and abs(found["frequency_offset"] - station.offset) < 5e3


def main() -> int:
    graph, sent, store = gr.top_block(), stations(), blocks.message_debug()
    survey = paralimr.survey(sample_rate=SAMPLE_RATE)
    graph.connect(on_the_air(graph, sent), survey)
    graph.msg_connect(survey, "transmissions", store, "store")
    graph.run()

    messages = (pmt.to_python(store.get_message(n)) for n in range(store.num_messages()))
    rows, right = [message for message in messages if message["state"] == "closed"], 0
    print(f"{'start, s':>8}  {'length':>6}  {'offset, kHz':>11}  {'width':>6}  {'found':15}sent")
    for row in sorted(rows, key=lambda row: row["time"]):
        truth = next((station.label for station in sent if is_of(row, station)), "nothing")
        right += row["label"] == truth
        print(
            f"{row['time']:8.3f}  {row['sample_count'] / SAMPLE_RATE:6.3f}  "
            f"{row['frequency_offset'] / 1e3:+11.1f}  {row['bandwidth'] / 1e3:6.1f}  "
            f"{row['label']:8}{row['confidence']:4.0%}   {truth}"
        )
    print(f"\n{right} of {len(sent)} right, in {len(rows)} rows")
    return int(not right == len(rows) == len(sent))


if __name__ == "__main__":
    sys.exit(main())
