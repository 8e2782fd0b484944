"""What a data set's samples look like, and how they are scaled on their way into a network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeVar

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.encoding import Feature, TableLayout
from layerloom.core.data.media.formats import MediaFormat
from layerloom.core.data.recipe import Task

__all__ = ["BoxSchema", "InputSchema", "Part", "Scaling", "Schema", "TargetSchema", "Task", "in_order_of"]


@dataclass(frozen=True)
class Scaling:
    """The network sees raw · scale + offset. Each holds one number, or one for each entry of a sample's `axis`."""

    scale: tuple[float, ...] = (1.0,)
    offset: tuple[float, ...] = (0.0,)
    axis: Literal[0, -1] = 0

    def spread(self, shape: Shape) -> tuple[Array, Array]:
        """The scale and the offset of every number in a sample."""
        along = (-1,) if self.axis else (-1,) + (1,) * (len(shape) - 1)
        scale, offset = (np.broadcast_to(np.reshape(part, along), shape) for part in (self.scale, self.offset))
        return scale, offset

    def apply(self, batch: Array) -> Array:
        scale, offset = self.spread(batch.shape[1:])
        return np.asarray(batch * scale + offset, np.float32)

    def undo(self, batch: Array) -> Array:
        scale, offset = self.spread(batch.shape[1:])
        return np.asarray((batch - offset) / scale, np.float32)


@dataclass(frozen=True)
class InputSchema:
    """`beyond_unit` says that some training values are known to lie outside 0 to 1, once scaled.

    `features` says how a table's columns become this input, and `media` how a picture or a sound file does.
    """

    name: str
    shape: Shape
    scaling: Scaling = Scaling()
    beyond_unit: bool = field(default=False, kw_only=True, compare=False)
    features: tuple[Feature, ...] = field(default=(), kw_only=True)
    media: MediaFormat | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class BoxSchema:
    """What a detector finds. `scale` is the working size ÷ the original size, for a typical picture."""

    classes: tuple[str, ...]
    scale: float = 1.0


@dataclass(frozen=True)
class TargetSchema:
    """With `classes`, the target is one label per sample and `shape` is their count. Without, it is numbers.

    With `boxes`, `shape` is the most boxes in a picture × 5. A box is its class's place, then x1, y1, x2, y2 in
    continuous pixels of the working size. Rows of class −1 fill up the rest.
    """

    name: str
    shape: Shape
    classes: tuple[str, ...] | None = None
    scaling: Scaling = Scaling()
    beyond_unit: bool = field(default=False, kw_only=True, compare=False)
    boxes: BoxSchema | None = field(default=None, kw_only=True)

    @property
    def names(self) -> tuple[str, ...] | None:
        """The classes of its labels or of its boxes."""
        return self.boxes.classes if self.boxes else self.classes

    @property
    def task(self) -> Task:
        return "detection" if self.boxes else "classification" if self.classes else "regression"


@dataclass(frozen=True)
class Schema:
    """All that a project must remember of its data in order to predict without it."""

    inputs: tuple[InputSchema, ...]
    targets: tuple[TargetSchema, ...]
    table: TableLayout | None = None

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The class names of the first target's labels or boxes."""
        return self.targets[0].names if self.targets else None

    @property
    def boxes(self) -> BoxSchema | None:
        return self.targets[0].boxes if self.targets else None

    @property
    def task(self) -> Task:
        return self.targets[0].task if self.targets else "regression"


Part = TypeVar("Part", InputSchema, TargetSchema)


def in_order_of(names: Sequence[str], parts: Sequence[Part]) -> list[Part]:
    """A part for each name, while they last: its namesake, or else the next that no name claims."""
    named = {part.name: part for part in parts}
    spare = iter([part for part in parts if part.name not in names])
    return [part for name in names if (part := named.get(name) or next(spare, None))]
