"""What a network is trained towards: an output, its target and the loss between them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.functions import sigmoid
from layerloom.core.program.operations.softmax import log_softmax
from layerloom.core.program.values import Value

Loss: TypeAlias = Literal["cross-entropy", "binary-cross-entropy", "mse", "absolute", "absolute-eps", "huber"]
# Binary cross-entropy takes scores before their sigmoid where it can. After a softmax, it must take probabilities.
Measure: TypeAlias = Loss | Literal["binary-of-probabilities", "yolo", "region-proposal"]

# Kernels know each by its place here.
LOSSES = (
    "cross-entropy",
    "mse",
    "binary-cross-entropy",
    "binary-of-probabilities",
    "absolute",
    "absolute-eps",
    "huber",
)
CROSS_ENTROPY, MSE, BINARY, BINARY_OF_PROBABILITIES, ABSOLUTE, ABSOLUTE_EPS, HUBER = range(len(LOSSES))

LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True, eq=False)
class Objective:
    """The loss reads `scores`; the user gets `prediction`. They differ where the loss does the last squashing itself.

    A class label stands for the target that is `high` at the label's place and `low` elsewhere. `width` is Huber's
    delta, or the epsilon of absolute-eps. `weight` is this loss's share in the sum over outputs.
    """

    layer: str
    loss: Measure
    scores: Value
    prediction: Value
    low: float = 0.0
    high: float = 1.0
    width: float = 1.0
    weight: float = 1.0

    def twin(self, scores: Array, targets: "Targets") -> tuple[float, Array]:
        """A batch's loss, and its gradient, in plain NumPy."""
        y = scores.reshape(len(scores), -1)
        by_class, by_sample = np.ones(y.shape[1]), np.ones(len(y))
        if isinstance(targets, tuple):
            labels, by_class = targets[0], by_class if targets[1] is None else targets[1]
            t, by_sample = np.where(labels[:, None] == np.arange(y.shape[1]), self.high, self.low), by_class[labels]
        else:
            t = targets.reshape(y.shape)
        if self.loss == "cross-entropy":
            logs, t = log_softmax(y, 1), t * by_class
            losses, gradient = -t * logs, np.exp(logs) * t.sum(1, keepdims=True) - t
        else:
            losses, gradient = (part * by_sample[:, None] / y.shape[1] for part in self._errors(y, t))
        factor = self.weight / by_sample.sum()
        return float(losses.sum() * factor), gradient.reshape(scores.shape) * factor

    def _errors(self, y: Array, t: Array) -> tuple[Array, Array]:
        error, width = y - t, self.width
        match self.loss:
            case "binary-cross-entropy":
                return np.logaddexp(0, y) - y * t, sigmoid(y) - t
            case "binary-of-probabilities":
                yes, no = np.maximum(y, LEAST_PROBABILITY), np.maximum(1 - y, LEAST_PROBABILITY)
                return -t * np.log(yes) - (1 - t) * np.log(no), (1 - t) / no - t / yes
            case "absolute":
                return abs(error), np.sign(error)
            case "absolute-eps":
                return abs(error) * (abs(error) > width), np.sign(error) * (abs(error) > width)
            case "huber":
                slope = np.clip(error, -width, width)
                return slope * (error - slope / 2), slope
            case _:
                return error**2, 2 * error


# Numbers; or class labels with a weight for each class; or, for a detection loss, numbers with a weight for each.
Targets: TypeAlias = Array | tuple[Array, Array | None]
