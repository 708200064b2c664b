"""The labels that a gate or a recorder keeps, checked against the classifier's model."""

import re
from collections.abc import Callable, Sequence

from paralimr import ParalimrError
from paralimr.labels import class_key, is_among


class LabelChoice:
    """A label that the model lacks is logged, not refused: a later model may have it."""

    def __init__(self, labels: Sequence[str] | str, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._keys: set[str] = set()
        self._checked: object = None
        self.choose(labels)

    def choose(self, labels: Sequence[str] | str) -> None:
        names = labels.split(",") if isinstance(labels, str) else labels
        if not all(isinstance(name, str) for name in names):
            raise ParalimrError(f"labels must be names, not {labels!r}")
        self._names = [name.strip() for name in names if name.strip()]

    def check(self, model_labels: tuple[str, ...]) -> None:
        """Call before asking, with the model's labels if they are known."""
        if self._checked == (names := self._names, model_labels):
            return
        self._checked, self._keys = (names, model_labels), set()
        known = set(map(class_key, model_labels))
        for name in names:
            # A label may hold spaces, so they part labels only where the whole is none.
            words = [name] if class_key(name) in known else re.findall(r"[^\s;]+", name)
            is_list = known.issuperset(map(class_key, words))
            self._keys |= set(map(class_key, words if is_list else [name]))
            if known and not is_list:
                self._warn(
                    f"the model has no label {name!r}, so nothing is kept for it; "
                    f"it has {', '.join(model_labels)}"
                )

    def takes(self, label: str, kind_of: str | None) -> bool:
        return is_among(self._keys, label, kind_of)
