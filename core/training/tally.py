"""Running sums over an epoch."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from layerloom.core.arrays import Array


@dataclass
class Tally:
    samples: int = 0
    loss: float = 0.0
    hits: float = 0.0
    seconds: float = 0.0

    def add(self, losses: Array, accuracies: Array | None, batch: int, seconds: float = 0.0) -> None:
        """Adds batch by batch, so that the sums don't depend on how many come at once."""
        for loss in losses.tolist():
            self.loss += loss * batch
        if accuracies is not None:
            self.hits += float(np.round(accuracies * batch).sum())
        self.samples += batch * len(losses)
        self.seconds += seconds

    def means(self, scored: bool) -> tuple[float, float | None]:
        """The loss, and the accuracy if there is one."""
        return self.loss / self.samples, self.hits / self.samples if scored else None

    def to_array(self) -> Array:
        return np.array(astuple(self), np.float64)

    @classmethod
    def from_array(cls, array: Array) -> Self:
        samples, loss, hits, seconds = array.tolist()
        return cls(int(samples), loss, hits, seconds)
