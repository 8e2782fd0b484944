"""What a network is trained towards: an output, its target and the loss between them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.softmax import log_softmax
from layerloom.core.program.values import Value

Loss: TypeAlias = Literal["cross-entropy", "mse"]


@dataclass(frozen=True, eq=False)
class Objective:
    """The loss reads `scores`; the user gets `prediction`. They differ where the loss does the last squashing itself.

    A class label stands for the target that is `high` at the label's place and `low` elsewhere.
    """

    layer: str
    loss: Loss
    scores: Value
    prediction: Value
    low: float = 0.0
    high: float = 1.0

    def spread_labels(self, labels: Array) -> Array:
        chosen = labels[:, None] == np.arange(self.scores.size)
        return np.where(chosen, self.high, self.low).reshape(len(labels), *self.scores.shape)

    def twin(self, scores: Array, targets: Array) -> tuple[Array, Array]:
        """Each sample's loss, and its gradient, in plain NumPy."""
        y, t = scores.reshape(len(scores), -1), targets.reshape(len(scores), -1)
        if self.loss == "cross-entropy":
            logs = log_softmax(y, 1)
            losses, gradient = -(t * logs).sum(1), np.exp(logs) * t.sum(1, keepdims=True) - t
        else:
            losses, gradient = ((y - t) ** 2).mean(1), 2 * (y - t) / y.shape[1]
        return losses, gradient.reshape(scores.shape)
