"""Data as an engine takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from layerloom.core.arrays import Array
from layerloom.core.program.augmentation import Augmentation


@dataclass(frozen=True, eq=False)
class Numbers:
    """Raw samples, batch first. The network sees raw · scale + offset; both broadcast to a sample's shape.

    Only training steps apply the `augmentation`. An array that is not fixed is filled while it is in use, so no device
    keeps a copy.
    """

    array: Array
    scale: Array | float = 1.0
    offset: Array | float = 0.0
    augmentation: Augmentation = field(default_factory=Augmentation)
    is_fixed: bool = True


@dataclass(frozen=True, eq=False)
class Labels:
    """One class number per sample, and how much each class counts."""

    array: Array
    class_weights: Array | None = None


@dataclass(frozen=True, eq=False)
class Boxes:
    """[sample, box, 5] of class, x1, y1, x2, y2 in the input's pixels. Rows of the class −1 hold no box."""

    array: Array
    augmentation: Augmentation = field(default_factory=Augmentation)


Target: TypeAlias = Numbers | Labels | Boxes


@dataclass(frozen=True, eq=False)
class Feed:
    """Both are keyed by layer id: that of an input, and that of an output."""

    inputs: Mapping[str, Numbers]
    targets: Mapping[str, Target] = field(default_factory=dict)
