"""Operations that treat each number by itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.random_stream import uniform_numbers

Function: TypeAlias = Literal["relu", "tanh", "sigmoid"]


def sigmoid(x: Array) -> Array:
    result: Array = np.exp(-np.logaddexp(0, -x))
    return result


# Each gives the function's value and its slope.
_FUNCTIONS: dict[Function, Callable[[Array], tuple[Array, Array]]] = {
    "relu": lambda x: (np.maximum(x, 0), x > 0),
    "tanh": lambda x: (np.tanh(x), 1 - np.tanh(x) ** 2),
    "sigmoid": lambda x: (sigmoid(x), sigmoid(x) * sigmoid(-x)),
}


@dataclass(frozen=True, eq=False)
class Apply(Operation):
    """y = function(x)."""

    function: Function

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        y, slope = _FUNCTIONS[self.function](inputs[0])
        return (y,), lambda dy: (dy * slope,)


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
