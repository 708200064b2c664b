"""Makes a run's model the bundled one: python tools/bundle.py RUN

Its state goes with it, with features in place of the exemplars, which the same preset regenerates.
"""

import sys
from dataclasses import replace
from pathlib import Path

from paralimr import load_model
from paralimr.model_file import BUNDLED_FOLDER
from paralimr_training.datasets.examples import Examples
from paralimr_training.state.learning_state import Generated, state_of, state_path
from paralimr_training.state.provenance import Provenance
from paralimr_training.state.replay import recall_features

if __name__ == "__main__":
    model = load_model(Path(sys.argv[1], "model.pt"))
    preset = Provenance.of(model.card).origin["preset"]
    state, nothing = state_of(model), Examples.empty(model.card.window)
    small = replace(
        state, memory=nothing, held_out=nothing, generated=Generated(preset, state.classes)
    )
    small.generated_features = recall_features(small, [0, 0])[0]
    target = BUNDLED_FOLDER / f"{preset}.pt"
    small.save(state_path(target))
    target.write_bytes(model.archive)
