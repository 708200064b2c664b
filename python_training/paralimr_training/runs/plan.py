"""Which classes each stage of a run learns."""

from collections.abc import Sequence

import numpy as np

from paralimr import ParalimrError
from paralimr.labels import class_key
from paralimr_training.datasets import Dataset
from paralimr_training.datasets.radioml import PAPER_MIN_SNR, paper_dataset_of

Stages = tuple[tuple[str, ...], ...]


def plan_stages(
    dataset: Dataset,
    order: str | Sequence[str] | None,
    sizes: Sequence[int] | None,
    known: Sequence[str] = (),
) -> Stages:
    """`order` is "trained", "printed" or some class names, in a list or with commas.

    `known` are the classes of a model to go on from, which get no stage. If the dataset has no
    others, the plan is one stage without new classes, for more examples of those.
    """
    classes = _ordered_classes(dataset, order)
    classes = [name for name in classes if class_key(name) not in map(class_key, known)]
    if known and not classes:
        if order or sizes:
            raise ParalimrError(
                "the model already has every class that is chosen; to take the dataset as more "
                "examples, leave out --order and --stages"
            )
        return ((),)
    if not known and len(classes) < 2:
        raise ParalimrError("training needs at least two classes, or a model to go on --from")
    sizes = sizes or ((len(classes),) if known else _default_sizes(len(classes), dataset))
    if min(sizes) < 1 or (sizes[0] < 2 and not known):
        raise ParalimrError("the first stage needs at least two classes, and every other one")
    if sum(sizes) != len(classes):
        raise ParalimrError(
            f"--stages adds up to {sum(sizes)} classes, but there are {len(classes)}: "
            f"{', '.join(classes)}; to train on fewer, name them in --order"
        )
    ends = np.cumsum(sizes)
    return tuple(tuple(classes[end - size : end]) for size, end in zip(sizes, ends, strict=True))


def _ordered_classes(dataset: Dataset, order: str | Sequence[str] | None) -> list[str]:
    present = [dataset.classes[number] for number in np.unique(dataset.labels)]
    paper = None if dataset.tuned else paper_dataset_of(present, dataset.window)
    if order is None and paper is None:
        return present
    if order in (None, "trained", "printed"):
        if paper is None:
            raise ParalimrError(f"--order {order} is only for RadioML's classes; name the classes")
        numbers = map(dataset.class_number, paper.printed if order == "printed" else paper.trained)
        return [
            dataset.classes[n] for n in numbers if n is not None and dataset.classes[n] in present
        ]
    classes = []
    names = order.split(",") if isinstance(order, str) else order or ()
    for name in filter(None, (str(name).strip() for name in names)):
        number = dataset.class_number(name)
        if number is None or dataset.classes[number] not in present:
            raise ParalimrError(f"{dataset.path} has no class {name!r}, only {', '.join(present)}")
        if dataset.classes[number] in classes:
            raise ParalimrError(f"--order names {name} twice")
        classes.append(dataset.classes[number])
    return classes


def _default_sizes(count: int, dataset: Dataset) -> tuple[int, ...]:
    """About half the classes, then two equal steps: 5+3+3 and 12+6+6 on the paper's datasets."""
    if count < 4 or dataset.tuned:
        return (count,)
    step = round(count / 4)
    return (count - 2 * step, step, step)


def default_min_snr(dataset: Dataset) -> float | None:
    is_radioml = not dataset.tuned and paper_dataset_of(dataset.classes, dataset.window)
    return float(PAPER_MIN_SNR) if is_radioml else None
