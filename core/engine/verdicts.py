"""How each sample fared."""

from collections.abc import Mapping
from dataclasses import dataclass

from layerloom.core.arrays import Array
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Both are [objective, step, sample]. A hit is 1 where the highest score is the true class."""

    losses: Array
    hits: Array

    @property
    def total(self) -> Array:
        """Each step's loss: the objectives' means, added up."""
        total: Array = self.losses.mean(2).sum(0)
        return total

    def accuracy(self, objective: int | None) -> Array | None:
        return None if objective is None else self.hits[objective].mean(1)


@dataclass(frozen=True, eq=False)
class Trace:
    """Values and their gradients are batch first, in their own shapes. Only trainable weights have gradients."""

    values: Mapping[Value, Array]
    gradients: Mapping[Value, Array]
    weight_gradients: Mapping[Weight, Array]
