"""Apache Horn's rule: training has converged once a window's mean loss is greater than that of the window before."""

import math
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from layerloom.core.arrays import Array


@dataclass
class Convergence:
    """Windows don't overlap. The verdict stands once it is given."""

    steps: int = 0
    total: float = 0.0
    earlier: float = math.inf
    is_reached: bool = False

    def add(self, losses: Array, window: int) -> None:
        for loss in losses.tolist():
            self.steps, self.total = self.steps + 1, self.total + loss
            if self.steps >= window:
                self.is_reached |= self.total > self.earlier
                self.steps, self.total, self.earlier = 0, 0.0, self.total

    def to_array(self) -> Array:
        return np.array(astuple(self), np.float64)

    @classmethod
    def from_array(cls, array: Array) -> Self:
        steps, total, earlier, is_reached = array.tolist()
        return cls(int(steps), total, earlier, bool(is_reached))
