"""Normalising within a sample, and across a batch."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.values import Weight


def _through_standardising(dy: Array, y: Array, spread: Array, axes: int | tuple[int, ...]) -> Array:
    dx: Array = (dy - dy.mean(axes, keepdims=True) - y * (dy * y).mean(axes, keepdims=True)) / spread
    return dx


@dataclass(frozen=True, eq=False)
class Normalise(Operation):
    """Along one axis: (x − mean) / √(variance + ε) with `centre`, and x / max(length, ε) without."""

    axis: int
    epsilon: float
    centre: bool

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,), axis = inputs, self.axis + 1
        if self.centre:
            spread = np.sqrt(x.var(axis, keepdims=True) + self.epsilon)
            y = (x - x.mean(axis, keepdims=True)) / spread
            return (y,), lambda dy: (_through_standardising(dy, y, spread, axis),)
        length = np.linalg.norm(x, axis=axis, keepdims=True)
        divisor = np.maximum(length, self.epsilon)
        y = x / divisor
        return (y,), lambda dy: ((dy - (length > self.epsilon) * y * (dy * y).sum(axis, keepdims=True)) / divisor,)


@dataclass(frozen=True, eq=False)
class BatchNormalise(Operation):
    """Standardises each channel, then scales and shifts it.

    It uses the batch's own mean and variance, and moves the running ones towards them, only in training, if it
    `adapts`, and if the batch gives each channel more than one number.
    """

    weight: Weight | None
    bias: Weight | None
    mean: Weight
    variance: Weight
    epsilon: float
    momentum: float
    adapts: bool

    @property
    def mixes_samples(self) -> bool:
        return self.adapts

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        axes, count = (0, *range(2, x.ndim)), x.size // x.shape[1]
        measured = run.training and self.adapts and count > 1
        mean, variance = run.weights[self.mean], run.weights[self.variance]
        if measured:
            run.weights[self.mean] = mean + self.momentum * (x.mean(axes) - mean)
            run.weights[self.variance] = variance + self.momentum * (x.var(axes, ddof=1) - variance)
            mean, variance = x.mean(axes), x.var(axes)

        def by_channel(row: Array) -> Array:
            return np.expand_dims(row, axes)

        spread = by_channel(np.sqrt(variance + self.epsilon))
        standard = (x - by_channel(mean)) / spread
        weight = by_channel(run.weights[self.weight]) if self.weight else 1

        def pullback(dy: Array) -> tuple[Array]:
            if self.weight:
                run.add_gradient(self.weight, (dy * standard).sum(axes))
            if self.bias:
                run.add_gradient(self.bias, dy.sum(axes))
            return (_through_standardising(dy * weight, standard, spread, axes) if measured else dy * weight / spread,)

        return (standard * weight + (by_channel(run.weights[self.bias]) if self.bias else 0),), pullback
