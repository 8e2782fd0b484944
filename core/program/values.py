"""What operations read and write."""

import math
from dataclasses import dataclass
from typing import Literal

from layerloom.core.arrays import Shape
from layerloom.core.program.initialisers import Initialiser

ValueType = Literal["float", "index", "count"]


@dataclass(frozen=True, eq=False)
class Value:
    """An array that exists once for each sample. Two values are the same only if they are one object."""

    shape: Shape
    type: ValueType = "float"

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class Weight:
    """An array that a layer keeps, in PyTorch's layout."""

    layer: str
    name: str
    shape: Shape
    initialiser: Initialiser
    trainable: bool = True

    @property
    def size(self) -> int:
        return math.prod(self.shape)
