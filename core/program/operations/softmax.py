"""Softmax."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.base import Operation, Twin, TwinRun


def log_softmax(x: Array, axis: int) -> Array:
    shifted = x - x.max(axis, keepdims=True)
    result: Array = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    return result


@dataclass(frozen=True, eq=False)
class SoftmaxOver(Operation):
    """Turns the numbers along one axis of a sample into shares that add up to 1."""

    axis: int

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        y = np.exp(log_softmax(inputs[0], self.axis + 1))
        return (y,), lambda dy: (y * (dy - (dy * y).sum(self.axis + 1, keepdims=True)),)
