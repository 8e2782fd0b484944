"""How a weight gets its first values."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Shape

Rule = Literal["xavier", "he", "lecun", "gaussian", "uniform", "constant"]


@dataclass(frozen=True)
class Initialiser:
    """`scale` multiplies what the rule draws; for "constant" it is the value itself."""

    rule: Rule = "constant"
    scale: float = 0.0
    fan_in: int = 1
    fan_out: int = 1

    def draw(self, shape: Shape, random: np.random.Generator) -> Array:
        values: Array
        if self.rule == "constant":
            values = np.ones(shape, np.float32)
        elif self.rule in ("he", "gaussian"):
            values = random.standard_normal(shape, np.float32)
        else:
            values = 2 * random.random(shape, np.float32) - 1
        return values * np.float32(self.scale * self._spread())

    def _spread(self) -> float:
        match self.rule:
            case "xavier":
                return math.sqrt(6 / (self.fan_in + self.fan_out))
            case "he":
                return math.sqrt(2 / self.fan_in)
            case "lecun":
                return math.sqrt(1 / self.fan_in)
            case _:
                return 1.0
