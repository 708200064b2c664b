"""A graph as a list of calls on named values."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Step(NamedTuple):
    kind: str
    """ONNX's name for the operator."""
    operator: Callable[..., Any]
    inputs: list[str]
    outputs: list[str]

    def run(self, values: dict[str, Any]) -> None:
        results = self.operator(*(values[name] for name in self.inputs))
        results = results if isinstance(results, tuple | list) else [results]
        values.update(zip(self.outputs, results, strict=True))


def readers_in(steps: Iterable[Step]) -> dict[str, list[Step]]:
    """For each value, the steps that take it."""
    readers = defaultdict(list)
    for step in steps:
        for name in step.inputs:
            readers[name].append(step)
    return readers
