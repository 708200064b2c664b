"""A track is one transmission, from key-up to key-down."""

from dataclasses import dataclass, field

from paralimr import thresholds
from paralimr.detection.boxes import Detection
from paralimr.detection.spectrograms import SIZES
from paralimr.dsp.band import Band
from paralimr.measurement.timing import Bursts
from paralimr.measurement.units import Figures


@dataclass(eq=False)
class Track:
    band: Band
    start: int
    stop: int
    """The end of its latest detection."""
    power: float
    on_samples: int = 0
    probability_sum: float = 0
    """Of its detections, each counted for its samples."""
    pause: float = 0
    """Samples of silence that its modulation allows for, once it has been named."""
    dc_carrier: tuple[float, float] | None = None
    """Where a look has found its carrier at zero frequency: the power of that, and of the whole."""
    absorbed_by: "Track | None" = None
    latest_band: Band | None = None
    """Of its latest detection, which `band` follows only slowly."""
    bursts: Bursts = field(default_factory=Bursts)
    was_clipped: bool = False

    @property
    def probability(self) -> float:
        return self.probability_sum / self.on_samples

    @property
    def is_sure(self) -> bool:
        return self.probability >= thresholds.SURE_PROBABILITY

    @property
    def cycles(self) -> float:
        """How long it has been on."""
        return self.on_samples * self.band.width

    @property
    def is_line(self) -> bool:
        return self.band.width < thresholds.LINE_WIDTH

    @property
    def is_brief(self) -> bool:
        return self.cycles < thresholds.FIRST_LOOK_CYCLES

    @property
    def power_range(self) -> float:
        """By what ratio it may change over a pause. A doubtful track gets little credit."""
        return thresholds.JOINING_POWER_RATIO if self.is_sure else thresholds.RESUMING_POWER_RATIO

    def figures(self) -> Figures:
        """The detector now and then loses a doubtful track, or one at DC. That is no gap."""
        figures: Figures = {"clipped": self.was_clipped or None}
        if self.bursts.count > 1 and self.is_sure and not self.dc_carrier:
            duty = self.bursts.on_samples / (self.stop - self.start)
            figures |= {
                "bursts": self.bursts.count,
                "duty_cycle": min(1.0, duty),
                "burst_period": self.bursts.period,
            }
        return figures

    def add(self, detection: Detection) -> None:
        """Take in its time. `follow` takes in its band."""
        self.bursts.add(
            detection.bursts, detection.frame_start, thresholds.MIN_GAP_CYCLES / self.band.width
        )
        fresh = min(detection.on_samples, detection.stop - self.stop * bool(self.on_samples))
        self.on_samples += max(0, fresh)
        self.probability_sum += max(0, fresh) * detection.probability
        self.start, self.stop = min(self.start, detection.start), max(self.stop, detection.stop)

    def go_on_as(self, later: "Track") -> None:
        """Take in a track that has proved to be more of the same transmission."""
        fresh = max(0, min(later.on_samples, later.stop - self.stop))
        self.on_samples += fresh
        self.bursts.add(
            [(later.start, later.stop)], -1, thresholds.MIN_GAP_CYCLES / self.band.width
        )
        self.probability_sum += fresh * later.probability
        if later.stop > self.stop:
            self.band = Band(
                min(self.band.low, later.band.low), max(self.band.high, later.band.high)
            )
            self.stop, self.power = later.stop, later.power
        self.start = min(self.start, later.start)

    def follow(self, detection: Detection) -> None:
        (low, high), new = self.band, detection.band
        scrap = min(thresholds.MIN_GAP_CYCLES / self.band.width, SIZES[0], self.on_samples / 8)
        if detection.on_samples < scrap:  # it is wide by its own shortness
            return
        self.latest_band = new
        before, ratio = self.on_samples - detection.on_samples, thresholds.SAME_TRACK_WIDTH_RATIO
        was_scrap = before * self.band.width < thresholds.MIN_GAP_CYCLES
        if was_scrap and ratio * new.width < self.band.width and before < detection.on_samples:
            self.band, self.power = new, detection.power
        elif new.width > ratio * self.band.width:
            self.band = new
        else:
            shares = (thresholds.NARROWING, thresholds.WIDENING)
            low += shares[new.low < low] * (new.low - low)
            self.band = Band(low, high + shares[new.high > high] * (new.high - high))
        self.power += thresholds.WIDENING * (detection.power - self.power)
