"""What a model already makes of a label's signal. That says how, and whether, to teach it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from paralimr import NOISE, UNKNOWN, Model, ParalimrError
from paralimr.dsp.statistics import weighted_median
from paralimr.engines import open_engine
from paralimr.kinds import CLOCKS, TOLERANCES, Kind
from paralimr.measurement.looks import figures_of
from paralimr.measurement.units import Figures, at_rate
from paralimr.model_card import ModelCard
from paralimr.recognition.evidence import Evidence, probabilities_of
from paralimr.recognition.second_opinion import SecondOpinion, open_look_network
from paralimr.recognition.tuning import Look

USUAL_SHARE, MEASURED_SHARE = 0.75, 0.3
"""A signal is of the class that this much of it gets, and has the figures that this much has."""
KIND_CONFIDENCE, PLAIN_CONFIDENCE = 0.8, 0.95
"""On average: enough to make a label a kind of that class, and to contradict the user."""
TWIN_DISTANCE = 0.1
"""Of the tolerances. Between kinds that are nearer, noise would decide."""


class Judgement(NamedTuple):
    label: str
    confidence: float
    figures: Figures
    """In hertz, and None where the sample rate is not known."""


class Judge:
    def __init__(self, model: Model) -> None:
        self._card, self._engine = model.card, open_engine(model, "cpu")
        self._look_network = open_look_network()

    def __call__(self, look: Look, sample_rate: float) -> Judgement:
        card, evidence = self._card, Evidence(self._card)
        (windows,) = probabilities_of([look], self._engine, card)
        weighed = SecondOpinion(self._look_network, card).weighed(look, windows, is_sure=True)
        evidence.add(look, weighed, has_gaps=False, since_last=1)
        label, confidence, *_ = evidence.finding
        figures = figures_of(look, card.facts_of(label), is_clipped=False)
        return Judgement(label, confidence, at_rate(figures, sample_rate))


def usual_judgement(weighted: Iterable[tuple[Judgement | None, float]]) -> Judgement | None:
    """None if the model cannot make up its mind."""
    judged, shares = [(each, weight) for each, weight in weighted if each], Counter[str]()
    for each, weight in judged:
        shares[each.label] += weight  # type: ignore[assignment]
    label = max(shares, key=shares.__getitem__, default=NOISE)
    if label in (NOISE, UNKNOWN) or shares[label] < USUAL_SHARE * shares.total():
        return None
    own, figures = [(each, w / shares[label]) for each, w in judged if each.label == label], {}
    for key in TOLERANCES:
        values = [(each.figures[key] or 0, share) for each, share in own if key in each.figures]
        if sum(share for _, share in values) >= MEASURED_SHARE:
            figures[key] = weighted_median(values) or None
    return Judgement(label, sum(each.confidence * share for each, share in own), figures)


def kind_for(label: str, seen: Judgement | None, card: ModelCard) -> Kind | None:
    """With figures, if those are all that it needs. None for a class. Refuses what cannot be."""
    facts = card.facts_of(seen.label if seen else UNKNOWN)
    is_clocked = seen is not None and any(key in seen.figures for key in CLOCKS)
    is_plain = seen is not None and is_clocked and seen.confidence > PLAIN_CONFIDENCE
    if label in card.classes:
        families = {card.facts_of(label).family, facts.family}
        if seen and is_plain and len(families) > 1 and None not in families:
            raise ParalimrError(f"the signal given as {label} is plainly {seen.label}")
        return None
    if kind := card.kinds.get(label):
        if not (seen and seen.label == kind.of and kind.distance(seen.figures) < 1):
            raise ParalimrError(
                f"the signal given as {label} does not measure as that kind of {kind.of} does; "
                "check its sample rate, or give it another label"
            )
        return kind
    if seen and facts.is_broad:
        return Kind(of=seen.label)
    if not (seen and is_clocked and seen.confidence > KIND_CONFIDENCE):
        return None
    if not all(seen.figures.values()):
        if is_plain:
            raise ParalimrError(
                f"{label} cannot be told from {seen.label} except by its symbol rate; give --rate"
            )
        return None
    for name, other in card.kinds.items():
        if other.of == seen.label and other.distance(seen.figures) < TWIN_DISTANCE:
            raise ParalimrError(f"{label} cannot be told from {name}: they measure the same")
    return Kind(of=seen.label, figures=seen.figures)
