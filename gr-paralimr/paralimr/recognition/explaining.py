"""The `Details` of a look."""

import numpy as np

from paralimr import thresholds
from paralimr.details import Details
from paralimr.dsp.band import Band
from paralimr.dsp.humps import PowerSpectrum
from paralimr.measurement.bandwidth import Surroundings
from paralimr.recognition.look_features import features_of
from paralimr.recognition.tuning import Look


def details_of(look: Look, classes: tuple[str, ...], belief: np.ndarray) -> Details:
    return Details(
        dict(zip(classes, belief.tolist(), strict=True)),
        look.tuned,
        look.start,
        look.rate,
        look.tuned_bursts,
        _spectrum(look.surroundings),
        features_of(look),
    )


def _spectrum(signal: Surroundings) -> tuple[np.ndarray, np.ndarray]:
    width = max(
        thresholds.CHANNEL_WIDTHS * signal.band.width,
        thresholds.MIN_VIEW_SAMPLES / len(signal.spectrum),
    )
    view = Band.around(signal.band.centre, min(width, 1))
    powers = PowerSpectrum(signal.spectrum.view(view), signal.band)
    low, high = powers.band(0.5, len(powers.powers) - 0.5)
    frequencies = (np.linspace(low, high, len(powers.powers)) - signal.band.centre) * signal.rate
    return frequencies, powers.powers / powers.powers.max()
