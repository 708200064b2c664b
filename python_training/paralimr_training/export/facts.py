"""What a model's card says of each class."""

from collections.abc import Sequence
from dataclasses import replace

from paralimr.class_facts import ClassFacts, usual_facts
from paralimr.kinds import Kind
from paralimr_training.state.provenance import Provenance


def facts_for(
    classes: Sequence[str], kinds: dict[str, Kind], provenance: Provenance
) -> dict[str, ClassFacts]:
    facts = usual_facts(classes)
    for name, kind in kinds.items():
        if name in classes and kind.of in facts:
            facts[name] = replace(facts[kind.of], is_broad=False)
    for name in provenance.corrected:
        facts[name] = replace(facts.get(name, ClassFacts()), is_corrected=True)
    return facts
