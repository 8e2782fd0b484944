"""What operations read and write."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.window import Window

ValueType = Literal["float", "index", "count"]


@dataclass(frozen=True, eq=False)
class Value:
    """An array that exists once for each sample. Two values are the same only if they are one object.

    An index says which tap of a window won; its `origin` is that window, and the space that it slid over.
    """

    shape: Shape
    type: ValueType = "float"
    origin: tuple[Window, Shape] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Weight:
    """An array that a layer keeps, in PyTorch's layout. A convolution's is zero where its `mask` is false."""

    layer: str
    name: str
    shape: Shape
    initialiser: Initialiser
    trainable: bool = True
    mask: Array | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def free_size(self) -> int:
        """How many of its numbers have an effect."""
        return self.size if self.mask is None else int(self.mask.sum()) * (self.size // self.mask.size)

    def masked(self, array: Array) -> Array:
        return array if self.mask is None else np.where(self.mask, array, 0)
