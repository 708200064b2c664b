"""Makes a run's model the bundled one: python tools/bundle.py RUN

Its state goes with it, less the exemplars, which `learn` regenerates from the same preset.
"""

import sys
from dataclasses import replace
from pathlib import Path

from paralimr import load_model
from paralimr.model_file import BUNDLED_FOLDER
from paralimr_training.examples import Examples
from paralimr_training.learning_state import Generated, state_of, state_path

model = load_model(Path(sys.argv[1], "model.pt"))
preset = model.card.provenance["origin"]["preset"]
state, nothing = state_of(model), Examples.empty(model.card.window)
small = replace(state, memory=nothing, held_out=nothing, generated=Generated(preset, state.classes))
target = BUNDLED_FOLDER / f"{preset}.pt"
small.save(state_path(target))
target.write_bytes(model.archive)
