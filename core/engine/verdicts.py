"""How each sample fared."""

from dataclasses import dataclass

from layerloom.core.arrays import Array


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
