"""Data as an engine takes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from layerloom.core.arrays import Array
from layerloom.core.program.augmentation import Augmentation


@dataclass(frozen=True, eq=False)
class Numbers:
    """Raw samples, batch first. The network sees raw · scale + offset; both broadcast to a sample's shape.

    Only training steps apply the `augmentation`.
    """

    array: Array
    scale: Array | float = 1.0
    offset: Array | float = 0.0
    augmentation: Augmentation = field(default_factory=Augmentation)


@dataclass(frozen=True, eq=False)
class Labels:
    """One class number per sample, and how much each class counts."""

    array: Array
    class_weights: Array | None = None


@dataclass(frozen=True, eq=False)
class Feed:
    """Both are keyed by layer id: that of an input, and that of an output."""

    inputs: Mapping[str, Numbers]
    targets: Mapping[str, Numbers | Labels] = field(default_factory=dict)
