"""Every threshold of the survey, with its unit and its reason.

A cycle is the inverse of a signal's bandwidth: about one symbol. A frame is 32,768 samples.
"""

# Detection

OPENING_PROBABILITY = 0.6
"""A detection this likely starts a track."""
HOLDING_PROBABILITY = 0.15
"""One this likely keeps a track going, so that a weak signal does not flicker."""
SAME_BOX_OVERLAP = 0.5
"""Share of the narrower box. Two of a frame that overlap by more are one signal..."""
SAME_BOX_WIDTH_RATIO = 4.0
"""...unless one is this many times as wide, as a burst across a carrier is."""
ZOOM_ABOVE_RATE = 4e6
"""Samples a second. Above this, a bin is too wide for 12.5 kHz channels, so a second pass looks
`ZOOM` times closer."""
ZOOM = 8
ZOOMED_WIDTH = 1 / 100
"""Of the band. The second pass answers for narrower signals, and the first for the rest."""
CROWD_SHARE = 0.3
"""A wide box is a crowd of narrow signals if the second pass finds this share of it so filled."""
STEADY_RATIO = 1.5
"""Power ratio. A signal whose eighths of a frame differ by less was on all through it."""

# Tracking

MAX_TRACKS = 1024
"""Open at once. Beyond this, the weakest are dropped and counted."""
SAME_TRACK_OVERLAP, SAME_TRACK_WIDTH_RATIO = 0.3, 3.0
"""With no silence between, a detection continues a track if it shares this much of the narrower
band and is within this ratio in width..."""
SAME_CENTRE_SHARE, SAME_CENTRE_POWER_RATIO = 0.2, 2.0
"""...or of any width if its centre is within this share of the wider band, and its power within
this ratio: speech on a carrier."""
RESUMING_OVERLAP, RESUMING_POWER_RATIO = 0.6, 10.0
"""After a silence it must share this much of the wider band, and be this near in power."""
FRAGMENT_WIDTH_RATIO = 16.0
"""A track that falls silent inside one no more than this many times wider was a part of it."""
WIDENING, NARROWING = 0.4, 0.15
"""Share of the way that a track's edge moves out or in to each detection's. This follows drift,
and keeps the whole band of speech, which fills only a part of it at a time."""
MIN_GAP_FRAMES = 0.5
"""No shorter silence ends a transmission: the detector does not see gaps inside a frame."""
MIN_GAP_CYCLES = 40
"""Nor one shorter than this, which is a run of zeros."""
SLOT_GAP_RATIO, SLOT_GAP_SECONDS, SLOT_GAP_CYCLES = 3.5, 0.1, 1500
"""TDMA is silent for up to this many times its time on the air, but no longer than either of
these. DMR's gaps are 33 ms and 260 cycles, and GSM's 4 ms and 800."""
SURE_PROBABILITY, WEAK_GAP_STEPS = 0.9, 3
"""The detector may miss a track that it is less sure of on average, for this many steps."""
ASSUMED_RATE = 1e6
"""Samples a second, for turning seconds into samples while the rate is unknown."""

# Extraction

CHANNEL_WIDTHS = 4.0
"""A track's channel is this many times its width, so that the floor beside it is in view."""
TAPER_BINS = 24
"""A channel's edges fade over this many bins, which keeps a neighbour there 50 dB down."""
MIN_CHANNEL_BINS = 80
EXTRACTED_WIDTHS = 1.5
"""What is kept of a transmission is this many times its box: its skirts, and room for drift."""
EXTRACT_CHUNK_SAMPLES = 1 << 18
"""A longer transmission is handed over in parts of about this many tuned samples."""

# Spending inference

FIRST_LOOK_CYCLES = 900
"""Three windows: enough to name most signals, and soon."""
LOOK_CYCLES = 2400
"""Eight windows, which the CPU engine takes as one batch."""
NOISE_LIKE_LOOK_CYCLES = 30_000
"""A cyclic prefix shows only over many OFDM symbols."""
MAX_LOOK_SECONDS = 4.0
"""Even the narrowest signal is looked at after this long."""
MAX_LOOK_SAMPLES = 1 << 18
"""Of a channel. Bounds the memory of a track, and the time of one look."""
WINDOWS_PER_LOOK = 8
SETTLED_CONFIDENCE = 0.95
EAGER_LOOKS = 2, 5
"""A settled and a doubtful track get this many looks in a row. Each rest then doubles its age."""
MAX_REST_SECONDS = 30.0
WAKING_WIDTH_RATIO = 1.7
"""A resting track that grows this much wider is looked at again: speech has begun on a carrier."""
LOOKS_PER_FRAME, SAVED_LOOKS = 2.5, 600
"""The budget of looks that each frame adds, and the most that can be saved up for a busy moment."""

# Fine tuning

OCCUPANCY = 0.3
"""A signal's bandwidth over the sample rate of its windows, for models trained through here."""
RAW_MODEL_OCCUPANCY = 0.13
"""A model trained on raw windows is taken to expect RadioML's 8 samples a symbol."""
BOX_MARGIN = 1.5
"""A signal's band is measured within this many times the detector's box."""
VIEW_WIDTHS = 5.0
"""Its spectrum is taken over this many times its width, which gives it about 50 bins."""
MIN_VIEW_SAMPLES = 160
MIN_BURST_CYCLES = 112
"""A short burst is tuned wide enough to last this long, a third of a window."""
LINE_CYCLES = 600
"""A bare carrier has no width, so it is tuned to make a look last this long."""
IMPULSE_SAMPLES = 40
"""Anything shorter is an impulse."""
DC_CARRIER_SHARE = 0.1
"""Of a signal's power. A DC offset weaker than this is not worth testing as its carrier."""
MAX_SNR_DB = 60.0
"""A floor further down is a filter's stop band, and the SNR is not known."""

# Evidence

PROBABILITY_FLOOR = 1e-3
"""No single window can rule a class out."""
POOLING_EXPONENT = 0.35
"""Windows of one transmission share their errors, so n of them count as n to this power."""
NOISE_PROBABILITY = 0.8
"""A window this likely to be noise says nothing of the modulation."""
MODULATED_SHARE = 0.25
"""Of a transmission's windows, this many with a modulation outweigh a rest of noise or carrier."""
SPEECH_CONFIDENCE = 0.7
"""Speech this sure outweighs any amount of bare carrier."""
FAINT_SIDEBAND_ODDS = 20.0
"""Against a bare carrier, where a whole look shows sidebands too faint for one window."""
