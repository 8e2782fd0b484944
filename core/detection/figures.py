"""How well a detector does. A box counts as found if it is overlapped by at least `MATCH`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from layerloom.core.arrays import Array

MATCH = 0.5


@dataclass(frozen=True, eq=False)
class Curve:
    """The precision and recall of a class's boxes down to each of `confidence`, which falls."""

    confidence: Array
    precision: Array
    recall: Array


@dataclass(frozen=True)
class ClassScores:
    """`boxes` is how many true ones there are. `ap50` and `curve` take in every confidence.

    The others are for the boxes that the detector answers with, of which there are `found`. `count_error` is the mean
    difference, either way, between a picture's count and its true one. What is undefined is None, and for proposals,
    which have no class, that is all but `recall`.
    """

    boxes: int
    recall: float | None = None
    ap50: float | None = None
    precision: float | None = None
    found: int | None = None
    count_error: float | None = None
    curve: Curve | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class BoxScores:
    """A detector has `map50`, the mean `ap50` of the classes that have true boxes. Proposals have `recall50` instead.

    `count_error` is for all classes together, and like each class's it is at `confidence`. `counting_confidence` is
    the one at which these pictures' classes are counted best. `proposals` is their mean number in a picture.
    """

    classes: Mapping[str, ClassScores]
    map50: float | None = None
    recall50: float | None = None
    count_error: float | None = None
    confidence: float | None = None
    counting_confidence: float | None = None
    proposals: float | None = None
