"""How the boxes of a data set are spread over its classes."""

from collections.abc import Iterator, Mapping

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import NO_BOX, real
from layerloom.core.data.dataset import DataProblem, Split
from layerloom.core.data.schema import TargetSchema
from layerloom.core.wording import list_some, quote_some

_FEWEST_IN_A_CLASS = 10


def rarest_classes(boxes: Array, classes: int) -> Array:
    """Each picture's rarest class, or `classes` if it has no box. A split by these gives every class its share."""
    order = np.argsort(_totals(boxes, classes), kind="stable")
    ranks = np.where(boxes[..., 0] == NO_BOX, classes, np.argsort(order)[boxes[..., 0].astype(np.int64)])
    return np.asarray(np.append(order, classes)[ranks.min(1)])


def boxes_by_class(target: TargetSchema, split: Split) -> Array:
    assert target.boxes
    return _totals(split.targets[target.name][split.rows], len(target.boxes.classes))


def _totals(boxes: Array, classes: int) -> Array:
    return np.bincount(real(boxes)[:, 0].astype(np.int64), minlength=classes)


def box_class_problems(place: str, target: TargetSchema, splits: Mapping[str, Split]) -> Iterator[DataProblem]:
    if not target.boxes:
        return
    classes, trained = target.boxes.classes, boxes_by_class(target, splits["train"])
    if unseen := [classes[at] for at in np.flatnonzero(trained == 0)]:
        yield DataProblem(place, f"No training picture has a box of {quote_some(unseen)}, so it can't be learned.")
    if few := [
        f"“{classes[at]}” ({trained[at]})" for at in np.flatnonzero(trained) if trained[at] < _FEWEST_IN_A_CLASS
    ]:
        yield DataProblem(place, f"Too few training boxes to learn well: {list_some(few)}.")
