import numpy as np
import pytest

from paralimr.detection.extraction import Blocks, overlap_of, transforms
from paralimr.detection.spectrograms import FRAME
from paralimr.detection.track import Track
from paralimr.dsp.band import Band
from paralimr.recognition.keeper import Keeper
from support import tone

SENT = tone(6 * FRAME, 0.13)
CARRIER, SPEECH = (Track(Band.around(0.1, width), 0, 4 * FRAME, 1) for width in (0.001, 0.08))


def keeping(track, steps, keeper=None):
    keeper = keeper or Keeper()
    for start in FRAME * np.array(steps):
        blocks = Blocks(
            transforms(SENT[start : start + FRAME + 2 * overlap_of(FRAME)], FRAME)[0], int(start)
        )
        keeper.keep(blocks.around(track.band), track)
    return keeper


def test_tracks_that_join_keep_the_edges_of_the_wider():
    whole = keeping(CARRIER, range(4))
    whole.take_over(keeping(SPEECH, [2, 3]))
    part = whole.part(SPEECH, SPEECH.band, 4 * FRAME, is_last=True)
    quarters = [np.abs(quarter).mean() for quarter in np.array_split(part.samples, 4)]
    assert quarters == pytest.approx([0, 0, 1, 1], abs=0.02)


def test_what_was_handed_over_does_not_come_again():
    whole = keeping(CARRIER, range(3))
    first = whole.part(CARRIER, CARRIER.band, 3 * FRAME, is_last=False)
    keeping(CARRIER, [3], whole).take_over(keeping(SPEECH, [2, 3]))
    last = whole.part(SPEECH, SPEECH.band, 4 * FRAME, is_last=True)
    assert (last.start, last.rate) == (3 * FRAME, first.rate)
