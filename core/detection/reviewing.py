"""One picture's answer beside its true boxes: what was found, what was missed, and the false alarms."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import real
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import Schema
from layerloom.core.detection.finding import chosen
from layerloom.core.detection.matching import first_covers, match
from layerloom.core.detection.thresholds import Thresholds
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.objective import BoxObjective


@dataclass(frozen=True, eq=False)
class Truth:
    """A row for each box: its class, then its corners. `ignored` ones are neither learned nor scored."""

    boxes: Array
    ignored: Array

    @classmethod
    def of(cls, schema: Schema, split: Split, index: int) -> "Truth | None":
        """None for a picture that has no labels."""
        if not schema.boxes or (boxes := split.targets.get(schema.targets[0].name)) is None:
            return None
        row, ignored = split.rows[index], split.origins.ignored
        return cls(real(boxes[row]), np.zeros((0, 6)) if ignored is None else real(ignored[row]))


@dataclass(frozen=True, eq=False)
class Review:
    """`right` and `false` mark boxes of the `answer`, and `missed` true ones. With no truth, nothing is marked.

    A proposal is right if it is the first to cover a true box. It is never false, since a later stage is to judge it.
    """

    answer: Found
    truth: Truth | None
    right: Array
    false: Array
    missed: Array


def answer_at(objective: BoxObjective, found: Found, thresholds: Thresholds) -> Found:
    """As `predict` gives it."""
    overlap = None if thresholds.overlap == objective.overlap else thresholds.overlap
    return chosen(objective, found, thresholds.confidence, overlap)


def review(objective: BoxObjective, answer: Found, truth: Truth | None) -> Review:
    none = np.zeros(len(answer), bool)
    if truth is None:
        return Review(answer, None, none, none, np.zeros(0, bool))
    if not objective.classes:
        firsts = first_covers(answer.boxes, truth.boxes)
        return Review(answer, truth, np.isin(np.arange(len(answer)), firsts), none, firsts == len(answer))
    paired = match(answer, truth.boxes, truth.ignored)
    return Review(answer, truth, paired.right, ~(paired.right | paired.excused), paired.missed)
