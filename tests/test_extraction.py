import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paralimr.detection.extraction import Blocks, channel_of, overlap_of, transforms
from paralimr.detection.spectrograms import FRAME
from paralimr.dsp.band import Band
from support import tone

OVERLAP = overlap_of(FRAME)


def cut_out(samples, band, first=0):
    """Of the three steps that lie inside `samples`, whose first is the stream's sample `first`."""
    steps = (
        Blocks(transforms(samples[at : at + FRAME + 2 * OVERLAP], FRAME)[0], first + OVERLAP + at)
        for at in range(0, 3 * FRAME, FRAME)
    )
    return channel_of([step.around(band) for step in steps], band.centre, 2 * band.width)


@given(st.floats(-0.5, 0.5), st.floats(1e-5, 0.6), st.floats(-1, 1), st.integers(0, 1 << 40))
def test_a_tone_keeps_its_level_and_its_phase_across_blocks(centre, width, place, first):
    frequency = centre + place * width / 2
    channel = cut_out(tone(4 * FRAME, frequency), Band.around(centre, width), first)
    assert (channel.start, len(channel.samples)) == (
        first + OVERLAP,
        round(3 * FRAME * channel.rate),
    )
    still = channel.samples * tone(
        len(channel.samples), (channel.centre - frequency) / channel.rate
    )
    assert np.abs(still - still[0]).max() < 0.01
    assert abs(still[0]) == pytest.approx(1, abs=0.01)


@given(st.floats(0.005, 0.4))
def test_a_neighbour_outside_the_channel_is_50_db_down(distance):
    channel = cut_out(tone(4 * FRAME, 0.1 + distance), Band.around(0.1, 0.001))
    assert np.mean(np.abs(channel.samples) ** 2) < 1e-5
