import numpy as np
import pytest

import radioml
from awn import Awn
from paralimr import load_model
from paralimr_training.datasets import open_dataset
from paralimr_training.synthesis import rml2016

PINNED = [-1.386, 1.892, -0.598, 0.82, 1.191, -5.736, 0.188, 1.829, -1.603, -0.763, 8.503]


@pytest.fixture(scope="module")
def genuine(outside_data):
    return open_dataset(outside_data / "rml" / "RML2016.04C-subset.pkl")


def test_the_replica_is_frozen():
    sums = [rml2016.make_windows(name, 6, 50, 0).real.sum() for name in rml2016.CLASSES]
    assert sums == pytest.approx(PINNED, abs=2e-3)


def test_each_window_is_divided_by_the_sum_of_its_magnitudes():
    assert np.abs(rml2016.make_windows("QAM64", 0, 5, 0)).sum(axis=1) == pytest.approx([1] * 5)


def test_silent_wbfm_has_the_carrier_phase_of_am():
    def carrier_phases(name):
        windows = rml2016.make_windows(name, 18, 1000, 0)
        steady = np.abs(np.diff(windows)).mean(axis=1) < 0.0125 / 128
        return np.quantile(np.angle(windows[steady].mean(axis=1)), [0.25, 0.5, 0.75])

    assert carrier_phases("WBFM") == pytest.approx(carrier_phases("AM-DSB"), abs=0.2)


def test_awn_scores_the_replica_as_it_does_radioml(outside_data, genuine):
    awn = Awn(outside_data / "reference-models" / "awn-rml2016.10a.onnx")
    scores = radioml.replica_fidelity(awn, genuine, 500)
    assert scores["overall"] >= 0.88
    assert 0.25 <= scores["WBFM"] <= 0.55
    assert scores["replica"] == pytest.approx(scores["genuine"], abs=0.04)


def test_the_bundled_model_carries_over_to_genuine_radioml(genuine):
    model = load_model("rml2016")
    assert model.card.provenance["origin"]["preset"] == "rml2016"
    assert len(model.card.provenance["stages"]) == 3
    assert len(model.archive) < 2e6
    assert radioml.accuracy("rml2016", genuine) >= 0.8


def test_a_compiled_flowgraph_scores_as_evaluate_does(genuine, tmp_path):
    tagged, _ = radioml.through_flowgraph("rml2016", genuine, tmp_path)
    assert tagged == radioml.accuracy("rml2016", genuine)
    assert tagged == pytest.approx(radioml.accuracy("rml2016", genuine, "torchscript"), abs=0.003)
