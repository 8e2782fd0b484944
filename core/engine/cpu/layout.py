"""Where a sample's numbers lie in memory."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.engine.cpu.target import round_up
from layerloom.core.engine.door import check_values


@dataclass(frozen=True, eq=False)
class Layout:
    """`offsets` has the value's own shape. `size` is the distance between samples, a whole number of vectors.

    Places that hold no number are padding: always finite in a value, and always zero in a gradient.
    """

    offsets: Array
    size: int

    @property
    def shape(self) -> Shape:
        return tuple(self.offsets.shape)

    def matches(self, other: "Layout") -> bool:
        return self is other or (self.size == other.size and np.array_equal(self.offsets, other.offsets))


@lru_cache(maxsize=64)
def plain(shape: Shape, lanes: int) -> Layout:
    """As NumPy stores it."""
    check_values(count := math.prod(shape))
    return Layout(np.arange(count, dtype=np.int32).reshape(shape), round_up(count, lanes))


@lru_cache(maxsize=64)
def along(shape: Shape, axis: int, lanes: int) -> Layout:
    """With one axis innermost and padded to whole vectors. For an image and axis 0, this is channels-last."""
    axis %= len(shape)
    pitch = round_up(shape[axis], lanes)
    others = shape[:axis] + shape[axis + 1 :]
    check_values(size := math.prod(others) * pitch)
    places = np.arange(size, dtype=np.int32).reshape(*others, pitch)
    return Layout(np.moveaxis(places[..., : shape[axis]], -1, axis), size)
