"""The thresholds of finding, following and naming signals, each, with its unit and its reason.

A cycle is the inverse of a signal's bandwidth: about one symbol. A frame is 32,768 samples.
"""

# Detection

OPENING_PROBABILITY = 0.5
"""A detection this likely starts a track."""
HOLDING_PROBABILITY = 0.15
"""One this likely keeps a track going, so that a weak signal does not flicker."""
ALL_BUT_SURE = 0.89
"""The probability of a box that is not the network's own."""
CARRIED_RATIO = 1.3
"""A sure detection stands for the next frame too, if its power there is within this ratio."""
SAME_BOX_OVERLAP = 0.5
"""Share of the narrower box. Two of a frame that overlap by more are one signal..."""
SAME_BOX_WIDTH_RATIO = 4.0
"""...unless one is this many times as wide, as a burst across a carrier is."""
OTHER_WIDTH_RATIO = 1.6
"""Boxes nearer than this in width may be one answer, which two of the network's levels give."""
RIVAL_ENERGY_RATIO = 4.0
"""Doubtful boxes round one centre whose energies are this near are readings of one signal."""
SKIRT_ENERGY_SHARE = 0.7
"""A doubtful box is only the skirt of a likelier one inside it that has this much of its energy."""
ZOOM_ABOVE_RATE = 4e6
"""Samples a second. Above this, a bin is too wide for 12.5 kHz channels, so a second pass looks
`ZOOM` times closer."""
ZOOM = 8
ZOOMED_WIDTH, ZOOM_OVERLAP = 1 / 100, 1.25
"""Of the band. The second pass answers for narrower signals, and the first for the rest.
Up to this ratio wider, both do, so that no signal falls between them."""
CROWD_SHARE = 0.3
"""A wide box is a crowd of narrow signals if the second pass finds this share of it so filled."""
STEADY_RATIO = 1.5
"""Power ratio. A signal whose eighths of a frame differ by less was on all through it."""
MAX_TURNS = 3
"""A box with more bursts in a frame is keying or speech. Fewer may be several stations:"""
TURN_POWER_RATIO, TURN_BAND_TOLERANCE, TURN_TAIL_SHARE = 4.0, 0.5, 0.03
"""those that differ by this much in power, or by this share of their band, which leaves out this
share of the power on each side."""
TURN_ENERGY_RATIO = 20.0
"""One with this many times less energy than the box's strongest may be the skirt of a signal that
crosses it, so it keeps a track going but starts none."""
LIKE_TONES_RATIO, TONE_DEVIATIONS, TONES_PROBABILITY = 3.0, 6.5, 0.97
"""Boxes this near in width and power are tones of one signal if each falls as the other rises, by
this many deviations of chance. The one box round them is then this likely."""
MAX_TONE_CONTRAST = 12.0
"""Times the floor. The network knows stronger tones by itself, and an overdriven receiver makes
stronger stations fall and rise against each other."""
MAX_TONE_MEMORY = 0.4
"""The correlation of a tone's power from one row of 64 samples to the next. Stations that take
turns, and hoppers, dwell for longer."""
MAX_PASSED_FRAMES, UNTESTED_FRAMES = 5, 8
"""At most this many frames in a row are passed over as unchanged, so a signal too faint for that
test is found no later. After three changes in a row the test rests for the second."""
PLAIN_SIGNAL_RATIO, PASSED_BESIDE_SIGNAL, RIVAL_POWER_SHARE = 10.0, 15, 0.25
"""Bins away from DC that are this many times the median hold a signal. One who follows only the
strongest then passes over this many frames, unless the band gains this share of its power."""
CHANGED_BIN_RATIO, CHANGED_POOL_RATIO, CHANGED_PEAK_RATIO = 2.2, 1.8, 1.4
"""Power ratios that noise passes in about one frame of twenty: in one bin of a whole frame, in
sixteen bins of an eighth, and in the loudest 64 samples."""
STEADY_BIN_RATIOS = 0.05, 4.5
"""The same for one bin of an eighth."""
FLOOR_TEST_FRAMES = 32, 4
"""The floor is tested for a cyclic prefix once in this many frames that the detector sees: while
it has none, and while it has one..."""
FLOOR_CLEAR_SHARE = 0.2
"""...unless signals hold this share of the power, which would mislead both its tests."""
FLOOR_TAIL_SHARE = 0.01
"""Of the floor's power, what its band leaves out on each side."""
LEVEL_PEAKS_KURTOSIS = 1.17
"""Of the samples above the mean power: 1.25 for noise, and under 1.15 for any keying."""
FLOOR_CORE_SHARE, FLOOR_CYCLES = 0.2, 250
"""At the centre, the floor's band less this share on each side must last this long to be keying."""
WRAPPED_WIDTH = 0.85
"""Of the band. That core is 0.6 wide even for white noise."""
FLOOR_CORE_RATIO = 2.5
"""A signal's band is no more than this many times that core."""
SPEECH_KURTOSIS = 30.0
"""Speech with pauses stays below this. Clicks and dropouts do not."""
FLOOR_FLATNESS = 10.0
"""Power ratio. A spectrum whose peak is no further over its median is all floor."""
FLOOR_LEVELS = 16
"""With fewer values than this, a converter's noise looks like QAM."""

# Tracking

MAX_TRACKS = 1024
"""Open at once. Beyond this, the weakest are dropped and counted."""
SAME_TRACK_OVERLAP, SAME_TRACK_WIDTH_RATIO = 0.3, 3.0
"""With no silence between, a detection continues a track if it shares this much of the narrower
band and is within this ratio in width..."""
SAME_CENTRE_SHARE, SAME_CENTRE_POWER_RATIO = 0.2, 2.0
"""...or of any width if its centre is within this share of the wider band, and its power within
this ratio: speech on a carrier."""
RESUMING_OVERLAP, RESUMING_POWER_RATIO = 0.6, 4.0
"""After a silence it must share this much of the wider band, and be this near in power."""
JOINING_POWER_RATIO = 30.0
"""A track that is named as the one before it was goes on from it, if it is this near in power.
One that is louder than another by more than this is no part of it either."""
FRAGMENT_WIDTH_RATIO = 16.0
"""A track that falls silent inside one no more than this many times wider was a part of it."""
GLIMPSE_FRAMES = 2
"""A box that lasts no longer, and has much of its power from a signal inside, is false if it is
doubtful or is taken for speech."""
PART_PROBABILITY_MARGIN = 0.2
"""A detection inside a doubtful track is a part of it unless it is this much likelier."""
WIDENING, NARROWING = 0.4, 0.15
"""Share of the way that a track's edge moves out or in to each detection's. This follows drift,
and keeps the whole band of speech, which fills only a part of it at a time."""
NEIGHBOUR_POWER_RATIO = 100.0
"""A neighbour this many times weaker need not be filtered out."""
MIRROR_POWER_RATIO = 1.5
"""Nor need two weaker lines that lie evenly about a carrier and are this near in power: they may be
a tone's sidebands."""
CLIPPING_HARMONICS, HARMONIC_POWER_RATIO = (-3, 5), 8.0
"""Clipped I and Q copy a signal to these multiples of its offset, at a ninth of it or less."""
MIN_GAP_FRAMES = 0.5
"""No shorter silence ends a transmission: the detector does not see gaps inside a frame."""
MIN_GAP_CYCLES = 56
"""Nor one shorter than this, which is a run of OOK's zeros or a pause between letters."""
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
EXTRACT_CHUNK_SAMPLES, EXTRACT_SECONDS = 1 << 18, 2.0
"""A longer transmission is handed over in parts of no more than about this many tuned samples, and
no longer than this."""

# Spending inference

FIRST_LOOK_CYCLES = 900
"""Three windows: enough to name most signals, and soon."""
LOOK_CYCLES = 2400
"""Eight windows, which the CPU engine takes as one batch."""
LONG_LOOK_CYCLES, WEAK_SNR_DB = 30_000, 7.0
"""A cyclic prefix shows only over many OFDM symbols, and so do the lines of a signal this weak.
Narrow FSK measures 6 dB in its own main lobe when it is as strong as the noise in its channel."""
PLAIN_CONFIDENCE = 0.98
"""Windows this sure of a modulation need no second opinion, and nor does a bare carrier."""
CORRECTED_CONFIDENCE = 0.6
"""Windows this sure of a class that a user has corrected are not overruled: the look network would
make the old mistake. Below it they are in doubt, as on a weak signal, and it still helps."""
SETTLED_OPINION = 0.8
"""A second opinion that gives the windows' favourite this much stands until they change theirs.
It may also stand in for a cyclic prefix that is too short to find."""
MIN_OPINION_CYCLES = 300
"""A shorter look fits in one window, so the look network has nothing to add. Several bursts this
short may be from as many transmitters and mislead it, so it is asked only if the windows doubt."""
LONGER_LOOK_RATIO, OPINION_LOOKS = 2.0, 4
"""While a signal is in doubt, the look network is asked again on a look this many times longer
than its last, or after this many at most."""
MAX_LOOK_SECONDS = 4.0
"""Even the narrowest signal is looked at after this long."""
MAX_LOOK_SAMPLES = 1 << 18
"""Of a channel. Bounds the memory of a track, and the time of one look."""
MAX_WAIT_GROWTH = 8.0
"""A look that proves too short is tried again with at most this many times the samples."""
WINDOWS_PER_LOOK = 8
SETTLED_CONFIDENCE = 0.95
EAGER_LOOKS = 2, 5
"""A settled and a doubtful track get this many looks in a row. Each rest then doubles its age."""
MAX_REST_SECONDS = 30.0
WAKING_WIDTH_RATIO = 1.7
"""A resting track that grows this much wider is looked at again: speech has begun on a carrier."""
LOOKS_PER_FRAME, SAVED_LOOKS = 2.5, 600
"""The budget of looks that each frame adds, and the most that can be saved up for a busy moment."""
THOROUGH_RESERVE, THOROUGH_COST = 100, 2
"""With fewer saved up, looks get no second opinion and are not measured. A track's first that does
takes as long as this many more."""

# Following the strongest

LOYALTY, LOYAL_FRAMES = 4.0, 4
"""Another signal must be this many times stronger to take the place of the one being followed,
until that has been silent for this long."""
BACKGROUND_RATIO = 20.0
"""A steady signal this many times weaker does not fill that one's pauses."""
WAITED_WINDOWS, MAX_HELD_FRAMES = 2.5, 9
"""A signal that goes on is named once it fills this many windows, or has been held this long."""
LINE_WIDTH, LINE_CHANNEL_WIDTH = 0.002, 0.06
"""Of the band. A track narrower than the first may be a carrier with sidebands too faint for the
detector, so its channel is as wide as the second."""
STEADY_BAND_TOLERANCE, UNMEASURED_LOOKS = 0.1, 3
"""Once two looks in a row agree on a band to within this share, this many take it as it is."""
STEADY_REST_SECONDS = 0.035
"""Such a look also stands for this long, while the spectrum stays the same. A change that shows
only in the symbols, as from QPSK to 8PSK, is tagged up to this much later."""

# Fine tuning

OCCUPANCY = 0.3
"""A signal's bandwidth over the sample rate of its windows, for models trained through here."""
RAW_MODEL_OCCUPANCY = 0.13
"""A model trained on raw windows is taken to expect RadioML's 8 samples a symbol."""
BOX_MARGIN = 1.5
"""A signal's band is measured within this many times the detector's box."""
BAND_EDGE_SHARE = 0.25
"""A box this share of its width from the edge of the band may be half of a signal that wraps..."""
WRAPPED_POWER_SHARE = 0.05
"""...if this share of its power lies just beyond, over what lies on its other side."""
STEADIED_SHARES = 0.08, 0.6
"""Of its band. A look whose centre moves by less needs no help, and by more is a sweep."""
VIEW_WIDTHS = 5.0
"""Its spectrum is taken over this many times its width, which gives it about 50 bins."""
MIN_VIEW_SAMPLES = 160
CLIPPED_CARRIER_SHARE = 0.7
"""Of a clipped channel's power. Even a square wave has 0.81 in its fundamental."""
CLOSER_VIEW = 0.4
"""The spectrum is taken again if the view would shrink to this share."""
PASSBAND_WIDTHS, PASSBAND_TAPER = 2.0, 0.15
"""Windows keep this many times the signal's width, and fade over this share of what is spare."""
MARGIN_CYCLES = 2
"""How nearly a burst's edges are known."""
MIN_WINDOW_SHARE, WINDOW_REST = 1 / 3, 0.15
"""Of a window. A scrap beside longer bursts is left out below the first, and what is left at a
burst's end gets a window of its own above the second."""
MIN_BURST_CYCLES = 112
"""A short burst is tuned wide enough to last this long, a third of a window."""
SHORT_LINE_CYCLES = 100
"""The box of a burst with fewer may be no more than a carrier, widened by its own shortness."""
LINE_CHANNEL_SAMPLES = 2400
"""A short carrier's channel is widened to hold this many: a window's worth, with a guard band."""
LINE_CYCLES = 600
"""A bare carrier has no width, so it is tuned to make a look last this long."""
TONE_SHARE = 0.3
"""A signal whose power lies in this share of its band, or less, may be slow FSK."""
TONE_OFFSET = 0.15
"""Of its band. FSK's tones lie further from the centre on average, and AM's carrier nearer."""
MAX_DWELL_CYCLES, MIN_TONE_CHANGES = 40, 4
"""Models are trained on FSK that stays on one side of its centre for up to this long. Slower keying
is sped up, if it changes sides this often."""
IMPULSE_SAMPLES = 40
"""Anything shorter is an impulse."""
DC_CARRIER_SHARE = 0.1
"""Of a signal's power. A DC offset weaker than this is not worth testing as its carrier."""
MAX_SNR_DB = 60.0
"""A floor further down is a filter's stop band, and the SNR is not known."""

# Measuring a band. Stored models were trained on bands measured so, and depend on it.

TAIL_SHARE = 0.03
"""The share of the power left outside a measured band, on each side."""
MAIN_LOBE_TAIL_SHARES, MAIN_LOBE_SHARES = (0.3, 0.1), (0.6, 0.02, 0.2)
"""The power within the second tails is a main lobe if it fills less than this share of the band,
and is centred as that within the first to this share. The band moves onto it by at most this."""
FLOOR_QUANTILE = 0.15
"""Of a view's bins, or its moments: low enough to lie beside the signal."""
HUMP_CONTRAST, HUMP_DEVIATIONS = 1.5, 4.8
"""A hump's peak stands this many times over the floor, and this many deviations of the noise..."""
HUMP_EDGE_CONTRAST, HUMP_EDGE_DEVIATIONS = 1.3, 1.5
"""...and it reaches down to these."""
DYNAMIC_RANGE = 1e-5
"""Below this share of the peak lies only the window's leakage."""
LOUD_DEVIATIONS = 16.0
"""Where some moments are this much louder than others, only those are measured."""
SHARP_LINE_SHARE, LINE_SKIRT_SHARE = 0.9, 5e-4
"""A bare carrier has this much of its power in three bins, and no more than this outside seven."""
STEADY_KURTOSIS, MIN_STEADY_SAMPLES = 1.25, 64
"""A carrier's kurtosis is 1, and slow keying's 2. It is judged on this many samples at least."""
SIDEBAND_REACH, CARRIER_BINS = 12, 24
"""Faint sidebands are sought this many times wider than the band so far, outside these bins."""
SIDEBAND_DEVIATIONS, SIDEBAND_EDGE_DEVIATIONS = 5.5, 3.0
"""They must add up to this many deviations of chance, and end where they gain less than this."""
MIN_SIDEBAND_SHARE, SIDEBAND_WIDTH_SHARE = 0.008, 0.9
"""Of the carrier's power, more than its phase noise has. Their width holds this share of them."""
IN_STEP_SHARE = 0.4
"""Of the power round DC. This much along or across the mean makes that a carrier."""

# Bursts

SMOOTHING_CYCLES = 16
"""Enough that neither noise nor a signal's own symbols pass for an edge."""
QUIET_QUANTILE, QUIET_CORRECTION = 0.04, 1.4
"""The power between bursts is this quantile of the smoothed power, times this, as it lies low."""
BURST_CONTRAST, EDGE_CONTRAST = 3.5, 1.6
"""Power ratios. A burst rises this far over the quiet, and its edges lie this far over it..."""
BURST_RANGE, EDGE_DEPTH = 300.0, 30.0
"""...but no further than these below the loudest burst, and below its own height."""
FAINT_PEAK = 60.0
"""Times the floor. Beside a burst with a higher peak, no noise is taken for another."""
FAINT_CONTRAST, FAINT_DEVIATIONS = 1.8, 10.0
"""A fainter burst still has edges if it is this many times the noise before and after it, and by
this many deviations of chance."""
EDGE_SHARE = 4.0
"""A long burst begins where it first comes within this ratio of its mean power."""
PULSE_CYCLES, TRAIN_BURSTS, TRAIN_GAP_RATIO = 30, 4, 4.0
"""Bursts shorter than this are pulses. This many, no more than this many of their lengths apart,
are keying, and are judged together."""

# Telling OFDM from noise

GAUSSIAN_DISTANCE, GAUSSIAN_DEVIATIONS = 0.15, 4.0
"""In kurtosis: what filters and limiters change, and on top of that what chance does."""
SHORTEST_SYMBOL_CYCLES = 12
"""A repeat after less than this is a filter's ringing."""
PREFIX_ODDS_BITS = 14
"""Noise passes the test once in 2 to this power."""
PREFIX_SHARPNESS = 2.0
"""The repeat is this many times stronger than a few cycles sooner."""
MAX_PREFIX_SHARE = 0.45
"""A prefix repeats a quarter of a symbol at most. More is a file played in a loop."""
UNPROVEN_OFDM_SHARE = 1 / 3
"""Of a window's probability, the most that OFDM keeps from noise if no prefix is found."""

# Evidence

PROBABILITY_FLOOR = 1e-3
"""No single window can rule a class out."""
NOISE_PROBABILITY = 0.8
"""A window this likely to be noise says nothing of the modulation."""
MODULATED_SHARE = 0.25
"""Of a transmission's windows, this many with a modulation outweigh a rest of noise or carrier."""
MIN_SIGNAL_CYCLES = 40
"""A line that shows fewer than this has no modulation that can be told, and is a carrier."""
KEYED_DUTY = 0.8
"""A carrier that is on for less than this share of its track is keyed."""
CONVINCING_CONFIDENCE, CONVINCING_SNR_DB = 0.7, 10.0
"""A track that the detector is not sure of is a false alarm, unless it is named this surely, or is
detected this surely, is this strong and is unlike noise."""
FLOOR_WIDTH = 0.25
"""Of the band. A track wider than this may be the noise in the receiver's filter."""
FILTER_DEPTH_DB = 36.0
"""Noise that stands no further out of the floor, and off the centre, is an emission."""
NAMEABLE_SNR_DB = 0.0
"""Below this, a name is no proof that there is a signal."""
SPEECH_CONFIDENCE = 0.7
"""Speech this sure outweighs any amount of bare carrier."""
CHANGE_WITHIN_BURST, CHANGE_BETWEEN_BURSTS = 0.05, 0.4
"""For verdicts: the odds that the modulation has changed since the last look at a like band."""
SAME_BAND_TOLERANCE = 0.3
"""Share of the wider band, in place and in width, within which two are alike."""
CARRY_EXPONENT = 0.6
"""Looks share their errors too, so what is carried to the next is discounted."""
CARRIER_PAUSE_SECONDS = 8.0
"""How long a bare carrier keeps the label of the speech or keying before it."""
KEYING_GAP_RATIO = 8.0
"""A carrier that returns within this many times its own length is keyed: Morse's longest is 7."""

# Figures for a demodulator

MEASURED_SAMPLES = 8192
"""Of a look's tuned bursts: 2,500 symbols, which give a symbol rate to a few parts in 100,000."""
MEASURED_OFDM_SAMPLES = 1 << 16, 1 << 17
"""OFDM's symbols are far longer. Packets keep time for the first, and an idle cell needs more."""
MEASURING_LOOKS, KEPT_MEASUREMENTS = 64, 8
"""Looks 1, 2, 4, 8 and so on are measured, and then one in this many. The latest are pooled."""
SAME_RATE_TOLERANCE = 0.15
"""For verdicts: a band whose width changes by this share is measured afresh."""
AGREEING_SHARE, RATE_AGREEMENT = 0.7, 0.03
"""A symbol rate is given if this share of the looks agree on it, to within this share of it. Nor is
a look measured unless this share of its windows are of a kind that is measured alike."""
BANDWIDTH_TAIL_SHARE, MAX_BANDWIDTH_RATIOS = 0.005, (4.5, 1.4)
"""The share of the power that `bandwidth` leaves out on each side, and how many times the tuned
band it may be, in a clean stream and a clipped one: what lies further out is splatter."""
SKIRT_SNR_DB = 10.0
"""A weaker signal's skirts are under the noise, so the second ratio holds for it too."""
CENTRE_LINE_CONTRAST = 4.0
"""Power ratio. A line in the middle of a band, this far over the bins beside it, is a carrier."""
SKIRT_RATIO = 1.4
"""A signal this many times wider than its tuned band has long skirts. Shaped pulses reach 1.25."""
SKIRT_GAP_SHARE = 0.25
"""Of the band. A longer stretch under the noise ends a signal's skirt; a shorter one is a null."""
LINE_FLOOR_BINS = 128
"""A line is set against the median of this many bins, which is then within a tenth."""
LINE_SIDE_SLACK = 1.3
"""So it is against each side's alone, which chance raises by this ratio."""
LINE_ODDS = 1e-4
"""That chance makes a line which passes, in one search."""
PULSE_RATE_WIDTHS = 0.4, 1.35
"""The symbol rate of PSK and QAM over their tuned band: from square pulses to the sharpest."""
FUNDAMENTAL_SHARES = 0.06, 0.55
"""With no class to say how long its pulses are, a clock's line may be up to the 16th harmonic."""
WHITENED_BANDS, WHITENED_RANGE = 24, 12.0
"""A band is levelled in this many parts, by up to this power ratio: more would raise noise."""
SQUARED_LINE_WIDTHS, SQUARED_LINE_SKEW = (0.2, 1.4), 0.3
"""The lines of an offset signal's square lie this many bands from the centre, and evenly about it
to within this share of their spacing."""
STEP_SPAN, STEP_RATE_RATIOS = 0.33, (0.6, 3.0)
"""Steps are sought over this share of a rough symbol, at rates within these ratios of its own."""
KEPT_CLOCK_WIDTHS, CLOCK_PASSBAND_WIDTHS = 1.0, 2.8
"""Of the tuned band. FSK's symbol rate may be twice that, and is trusted only up to the first.
A faster clock, or none, is sought again in a passband as wide as the second."""
SQUARED_LINE_PARTS = 1, 4
"""They are sought in whole bursts, then in parts, which an unsteady carrier smears less."""
MINIMUM_SHIFT_TOLERANCE = 0.12
"""GMSK's index is within this share of a half, and so is the spacing of those lines of its rate."""
MIN_STEPS = 12
"""Fewer changes of level fit many clocks."""
RUN_SPAN, SHORT_RUN_QUANTILE = 0.7, 0.15
"""Levels are averaged over this share of a step before their runs are timed. Half the runs of
random data last one symbol, and a fifth of those of text, so this quantile does."""
PREFIX_SHARES = 0.02, 0.35
"""Of the rest of an OFDM symbol. Standards use from 1/32 to 1/4."""
PREFIX_SHARE_RATIOS = 0.4, 1.6
"""How much of the signal repeats, over how much a prefix would. Noise and echoes lower it."""
COMB_RATIO = 0.4
"""What repeats this strongly after twice the delay too is a comb of pilots. A prefix comes once."""
PILOT_CLIP = 5.0
"""Times the band's mean power. Steady pilots repeat after any delay, so they are cut to this."""
MIN_OFDM_SYMBOLS, TRIED_DELAYS = 6, 8
"""A look must hold this many symbols, and this many of its strongest repeats are tried."""
AUDIO_POOLS, AUDIO_POOL_BINS, AUDIO_CONTRAST = 128, 8, 1.3
"""FM's audio is pooled into this many parts of at least this many bins. Those that stand this power
ratio over the noise are sound."""
PEAK_QUANTILE = 0.9995
"""Of FM's swing. What lies beyond is a click."""
SIDEBAND_LEAN = 0.04
"""Of the band. Speech whose power is centred this far to one side tells which sideband it is."""
CHIRP_COHERENCE, CHIRP_TURN = 0.5, 0.1
"""This share of a sweep turns in step, over a delay that makes the turn this many cycles."""
PERIODIC_SHARE = 0.85
"""A nameless signal of which this much comes again after one delay has no symbols to count."""
STEADY_ENVELOPE_KURTOSIS = 1.15
"""A signal with no name is measured as FSK below this, and else as PSK, which has 1.2 or more."""
DRIFT_LOOKS, DRIFT_SHARE, DRIFT_SCATTERS = 32, 0.15, 6.0
"""Over the latest looks, a centre that moves by this share of the band, and this many times its
scatter about a straight line, drifts."""
TIMED_BURSTS, PERIOD_TOLERANCE, REGULAR_SHARE = 32, 0.1, 0.7
"""Of the latest bursts, this share must follow at one interval, to within this share of it."""
CLIPPED_SHARE, CLIPPED_COUNT, NEAR_PEAK_SHARE = 1e-3, 5, 0.05
"""Clipping puts this share of the values at one limit, at least this many, and more than lie within
this share below it."""

# Emitters

EMITTER_CENTRE_SHARE, TUNING_ERROR = 0.3, 1e-6
"""One emitter's centres lie within this share of its bandwidth, which parts neighbours on a channel
grid, or within this share of the radio frequency, as a receiver's crystal wanders in a night."""
EMITTER_WIDTH_RATIO, LOOSE_WIDTH_RATIO = 2.0, 8.0
"""Its bandwidths are within the first ratio, or the second for speech or where the symbol rate is
the same: they depend on what is said, and on how much of the skirts shows above the noise."""
STRAY_SHARES, SURE_EMITTER_CONFIDENCE = (0.1, 0.02), 0.85
"""Transmissions in an emitter's place, under another label or at another symbol rate, may be
mistakes if they are this much rarer than its own, or on average less sure than this."""
STRAY_RATE_ERROR = 0.1
"""A share of the symbol rate. A clock that is measured badly is within it, and two systems on one
channel seldom are."""
