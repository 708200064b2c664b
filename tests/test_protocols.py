import json

import pytest

from paralimr import ParalimrError, Surveyor, Transmission, load_model
from paralimr.labels import class_key
from paralimr.measurement.protocols import protocol_of, protocol_table
from support import fsk, in_noise


def named(label, state="closed", confidence=0.9, **figures):
    return protocol_of(Transmission(1, state, label, confidence, 0, 1, **figures), protocol_table())


def test_the_table_has_forty_systems_and_only_the_models_labels():
    table = protocol_table()
    assert len({protocol.name for own in table.values() for protocol in own}) >= 40
    assert set(table) <= set(map(class_key, load_model("live").card.classes))


def test_it_names_the_few_that_fit_and_nothing_on_thin_evidence():
    voice = {"symbol_rate": 4800, "deviation": 1900}
    assert named("4FSK", **voice) == "DMR or P25"
    assert named("4FSK", **voice, burst_period=0.06) == "DMR"
    assert named("4FSK", **voice, confidence=0.4) is None
    assert named("4FSK", deviation=1900) is None
    assert named("4FSK", **voice, frequency=2.4e9) is None


def test_a_system_with_a_fixed_frequency_needs_it():
    ship = {"symbol_rate": 9600, "bandwidth": 10e3}
    places = (None, 161.977e6, 162e6)
    assert [named("GMSK", **ship, frequency=each) for each in places] == [None, "AIS", None]


def test_a_length_counts_only_once_it_has_ended():
    packet = {"frequency": 144.8e6, "duration": 1}
    assert (named("FM", "open", **packet), named("FM", **packet)) == (None, "APRS")
    assert named("AM", "open", frequency=120e6, duration=0.2) == "Airband voice"


def test_users_add_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("PARALIMR_PROTOCOLS", str(path := tmp_path / "mine.json"))
    entry = {"name": "Gate", "labels": "2fsk", "symbol_rate": "10 k", "deviation": ["9k:11k"]}
    path.write_text(json.dumps([entry]), encoding="utf-16")
    surveyor = Surveyor(sample_rate=1e6, device="cpu")
    found = surveyor.push(in_noise(3000, fsk(1000, 100, 2, 0.2), 3000)) + surveyor.flush()
    assert found[-1].protocol == "Gate"
    for wrong, cause in (
        (json.dumps([entry, entry | {"baud": 1}]), "entry 2 .* 'baud' is none of"),
        (json.dumps(entry | {"deviation": "wide"}), "'wide' is neither"),
        (json.dumps([{"name": "x"}]), "name and labels"),
        (json.dumps(entry | {"duration": []}), "must give a figure"),
        ("[{", "line 1"),
    ):
        path.write_text(wrong)
        with pytest.raises(ParalimrError, match=cause):
            protocol_table()
