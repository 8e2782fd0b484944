"""The vocabulary in which a layer says what it computes."""

import math
from collections.abc import Sequence
from typing import Any

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.program.boxes.geometry import MOST_CANDIDATES
from layerloom.core.program.boxes.proposals import ProposalRule
from layerloom.core.program.collector import Collector
from layerloom.core.program.functions import FUNCTIONS, Function
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.objective import Objective
from layerloom.core.program.operations.copies import Joining, Padding, Permuting, Repeating, Reshaping, Slicing
from layerloom.core.program.operations.detection import Constant, Propose
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import GATES, Cell, Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.requirements import (
    checked_axis,
    require,
    require_groups,
    require_numbers,
    require_shape,
    slide,
    slide_within,
)
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window

_ZEROS, _ONES = Initialiser(), Initialiser("constant", 1.0)


class MismatchError(Exception):
    """Raised by a layer that can't take what arrives on a port. Analysis words it, with both layers' names."""

    def __init__(self, needs: str, remedy: str, port: int = 0) -> None:
        super().__init__(f"needs {needs}. {remedy}")
        self.needs, self.remedy, self.port = needs, remedy, port


class Builder(Collector):
    """Collects the operations of one layer after another.

    Engines don't check bounds, so every method checks the shapes that it is given.
    """

    def input(self, shape: Shape) -> Value:
        self.inputs[self._layer] = value = Value(require_numbers(shape))
        return value

    def output(self, kind: type[Objective] = Objective, **objective: Any) -> None:
        self.objectives.append(kind(self._layer, **objective))

    def weight(self, name: str, shape: Shape, initialiser: Initialiser = _ZEROS, mask: Array | None = None) -> Weight:
        """An array that the layer learns. Use each in one operation."""
        return self._keep(Weight(self._layer, name, shape, initialiser, self._trainable, mask))

    def product(self, x: Value, weight: Weight, bias: Weight | None = None) -> Value:
        """x · weightᵀ + bias, over the last axis."""
        require_shape(weight, (weight.shape[0], x.shape[-1]))
        require_shape(bias, weight.shape[:1])
        return self._add(Product, [x], (*x.shape[:-1], weight.shape[0]), weight, bias)

    def matmul(self, a: Value, b: Value) -> Value:
        """The matrix product over the last two axes. Any axes before them must agree."""
        require(len(a.shape) > 1, f"{format_shape(a.shape)} is not a matrix")
        require_shape(b, (*a.shape[:-2], a.shape[-1], b.shape[-1]))
        return self._add(PairProduct, [a, b], (*a.shape[:-1], b.shape[-1]))

    def convolve(self, x: Value, weight: Weight, bias: Weight | None, window: Window, groups: int = 1) -> Value:
        require_groups(weight, window, groups, x.shape[0])
        require_shape(bias, weight.shape[:1])
        return self._add(Convolve, [x], (weight.shape[0], *slide(window, x.shape[1:])), weight, bias, window, groups)

    def convolve_transposed(
        self, x: Value, weight: Weight, bias: Weight | None, window: Window, shape: Shape, groups: int = 1
    ) -> Value:
        """The reverse of convolving a value of the given shape."""
        require_groups(weight, window, groups, shape[0])
        require_shape(x, (weight.shape[0], *slide(window, shape[1:])))
        require_shape(bias, shape[:1])
        return self._add(Convolve, [x], shape, weight, bias, window, groups, True)

    def max_pool(self, x: Value, window: Window) -> Value:
        return self._add(MaxPool, [x], (x.shape[0], *slide_within(window, x)), window)

    def max_pool_with_places(self, x: Value, window: Window) -> tuple[Value, Value]:
        shape = (x.shape[0], *slide_within(window, x))
        y, places = Value(shape), Value(shape, "index", (window, x.shape[1:]))
        self._append(MaxPool(self._layer, (x,), (y, places), window))
        return y, places

    def max_unpool(self, x: Value, places: Value) -> Value:
        if places.origin is None:
            raise ValueError("the places must come from a max pool")
        require_shape(x, places.shape)
        window, space = places.origin
        return self._add(Unpool, [x, places], (x.shape[0], *space), window)

    def average_pool(self, x: Value, window: Window) -> Value:
        return self._add(AveragePool, [x], (x.shape[0], *slide(window, x.shape[1:])), window)

    def spread(self, x: Value, window: Window, space: Shape) -> Value:
        """The reverse of adding up each window over `space`."""
        require_shape(x, (x.shape[0], *slide(window, space)))
        return self._add(Spread, [x], (x.shape[0], *space), window)

    def apply(self, function: Function, x: Value, a: float = 0.0, b: float = 0.0) -> Value:
        """One of `functions.FUNCTIONS`, which says what a and b mean to each."""
        require(function in FUNCTIONS, f"there is no function “{function}”")
        return self._add(Apply, [x], x.shape, function, a, b)

    def rescale(self, x: Value, weight: Weight | None, bias: Weight | None, axis: int | None) -> Value:
        """x · weight + bias. Each runs along one axis, or has x's own shape if `axis` is None."""
        axis = None if axis is None else checked_axis(x, axis)
        for each in (weight, bias):
            require_shape(each, x.shape if axis is None else (x.shape[axis],))
        return self._add(Rescale, [x], x.shape, weight, bias, axis) if weight or bias else x

    def normalise(self, x: Value, axis: int, epsilon: float, *, centre: bool) -> Value:
        """Along one axis: to mean 0 and variance 1 with `centre`, and to length 1 without."""
        return self._add(Normalise, [x], x.shape, checked_axis(x, axis), epsilon, centre)

    def batch_normalise(
        self, x: Value, weight: Weight | None, bias: Weight | None, epsilon: float, momentum: float
    ) -> Value:
        """Keeps `running_mean` and `running_var`. In a frozen layer they stay as they are, and training uses them."""
        channels = x.shape[:1]
        for each in (weight, bias):
            require_shape(each, channels)
        mean = self._keep(Weight(self._layer, "running_mean", channels, _ZEROS, trainable=False))
        variance = self._keep(Weight(self._layer, "running_var", channels, _ONES, trainable=False))
        return self._add(BatchNormalise, [x], x.shape, weight, bias, mean, variance, epsilon, momentum, self._trainable)

    def recur(self, cell: Cell, gates: Value, weight: Weight, bias: Weight | None) -> Value:
        """The state after each step, from the inputs' share of the gates, [step, gates · units], in PyTorch's order."""
        steps, units = gates.shape[0], weight.shape[-1]
        require_shape(gates, (steps, GATES[cell] * units))
        require_shape(weight, (GATES[cell] * units, units))
        require_shape(bias, weight.shape[:1])
        return self._add(Recur, [self.reshape(gates, (steps, GATES[cell], units))], (steps, units), cell, weight, bias)

    def multiply(self, x: Value, other: Value) -> Value:
        require_shape(other, x.shape)
        return self._add(Times, [x, other], x.shape)

    def add(self, x: Value, other: Value) -> Value:
        require_shape(other, x.shape)
        return self._add(Sum, [x, other], x.shape)

    def dropout(self, x: Value, rate: float) -> Value:
        require(0 <= rate < 1, f"a dropout rate of {rate} is not from 0 to below 1")
        self._streams += 1
        return self._add(Drop, [x], x.shape, rate, self._streams) if rate else x

    def softmax(self, x: Value, axis: int) -> Value:
        return self._add(SoftmaxOver, [x], x.shape, checked_axis(x, axis))

    def reshape(self, x: Value, shape: Shape) -> Value:
        require(math.prod(shape) == x.size, f"{format_shape(x.shape)} can't be reshaped to {format_shape(shape)}")
        return x if shape == x.shape else self._add(Reshaping, [x], shape)

    def alias(self, x: Value) -> Value:
        """The same numbers as a new value, at no cost."""
        return self._add(Reshaping, [x], x.shape)

    def permute(self, x: Value, order: Shape) -> Value:
        require(sorted(order) == list(range(len(x.shape))), f"{order} is no order for {format_shape(x.shape)}")
        return self._add(Permuting, [x], tuple(x.shape[axis] for axis in order), order)

    def slice(self, x: Value, axis: int, start: int, length: int) -> Value:
        axis = checked_axis(x, axis)
        require(0 <= start <= x.shape[axis] - length, f"the slice doesn't fit {format_shape(x.shape)}")
        return self._add(Slicing, [x], with_length(x.shape, axis, length), axis, start)

    def pad(self, x: Value, margins: Sequence[tuple[int, int]]) -> Value:
        """`margins` holds, for each axis, the zeros before and after."""
        require(min(map(min, margins)) >= 0, "a margin is negative")
        shape = tuple(length + sum(margin) for length, margin in zip(x.shape, margins, strict=True))
        return self._add(Padding, [x], shape, tuple(margins))

    def repeat(self, x: Value, times: Shape) -> Value:
        """Repeats each number so many times along each axis."""
        return self._add(Repeating, [x], tuple(length * each for length, each in zip(x.shape, times, strict=True)))

    def flatten(self, x: Value) -> Value:
        return self.reshape(x, (x.size,))

    def concat(self, values: Sequence[Value], axis: int) -> Value:
        first = values[0]
        axis = checked_axis(first, axis)
        for value in values:
            require_shape(value, with_length(first.shape, axis, value.shape[checked_axis(value, axis)]))
        shape = with_length(first.shape, axis, sum(value.shape[axis] for value in values))
        return self._add(Joining, values, shape, axis)

    def constant(self, array: Array) -> Value:
        self._append(Constant(self._layer, (), (result := Value(require_numbers(array.shape)),), array))
        return result

    def propose(self, scores: Value, deltas: Value, anchors: Value, rule: ProposalRule) -> tuple[Value, ...]:
        """The proposals, their scores and their count."""
        kinds, rows, columns = scores.shape
        require_shape(deltas, (4 * kinds, rows, columns))
        require_shape(anchors, (kinds, 4))
        require(scores.size <= MOST_CANDIDATES, "there are too many candidates")
        results = Value((scores.size, 5)), Value((scores.size,)), Value((1,), "count")
        self._append(Propose(self._layer, (scores, deltas, anchors), results, rule))
        return results


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])
