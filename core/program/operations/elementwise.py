"""Operations that treat each number by itself."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.functions import FUNCTIONS, Function
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.random_stream import uniform_numbers
from layerloom.core.program.values import Weight


@dataclass(frozen=True, eq=False)
class Apply(Operation):
    """y = function(x), which may have the constants a and b."""

    function: Function
    a: float = 0.0
    b: float = 0.0

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        y, slope = FUNCTIONS[self.function](inputs[0], self.a, self.b)
        return (y,), lambda dy: (dy * slope,)


@dataclass(frozen=True, eq=False)
class Rescale(Operation):
    """y = x · weight + bias. Each runs along one axis, or has x's own shape if `axis` is None."""

    weight: Weight | None
    bias: Weight | None
    axis: int | None

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        summed = (0, *(axis for axis in range(1, x.ndim) if self.axis not in (None, axis - 1)))
        shape = [1 if axis in summed else length for axis, length in enumerate(x.shape)]
        weight = run.weights[self.weight].reshape(shape) if self.weight else 1

        def pullback(dy: Array) -> tuple[Array]:
            if self.weight:
                run.add_gradient(self.weight, (dy * x).sum(summed))
            if self.bias:
                run.add_gradient(self.bias, dy.sum(summed))
            return (dy * weight,)

        return (x * weight + (run.weights[self.bias].reshape(shape) if self.bias else 0),), pullback


@dataclass(frozen=True, eq=False)
class Times(Operation):
    """The product of two values of one shape."""

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        return (inputs[0] * inputs[1],), lambda dy: (dy * inputs[1], dy * inputs[0])


@dataclass(frozen=True, eq=False)
class Sum(Operation):
    """The sum of two values of one shape."""

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        return (inputs[0] + inputs[1],), lambda dy: (dy, dy)


@dataclass(frozen=True, eq=False)
class Drop(Operation):
    """In training, zeroes each number with the chance `rate` and scales the rest up. `stream` tells uses apart."""

    rate: float
    stream: int

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        if not run.training:
            return (x,), lambda dy: (dy,)
        kept = uniform_numbers(run.seed, run.step, self.stream, len(x), self.x.size) >= np.float32(self.rate)
        factor = (kept / (1 - self.rate)).astype(x.dtype).reshape(x.shape)
        return (x * factor,), lambda dy: (dy * factor,)
