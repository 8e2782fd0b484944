"""The vocabulary in which a layer says what it computes."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.program.boxes.geometry import MOST_CANDIDATES
from layerloom.core.program.boxes.proposals import ProposalRule
from layerloom.core.program.functions import FUNCTIONS, Function
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.objective import Objective
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Joining, Padding, Permuting, Repeating, Reshaping, Slicing, View
from layerloom.core.program.operations.detection import Constant, Propose
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import GATES, Cell, Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window

_ZEROS, _ONES = Initialiser(), Initialiser("constant", 1.0)


class MismatchError(Exception):
    """Raised by a layer that can't take what arrives on a port. Analysis words it, with both layers' names."""

    def __init__(self, needs: str, remedy: str, port: int = 0) -> None:
        super().__init__(f"needs {needs}. {remedy}")
        self.needs, self.remedy, self.port = needs, remedy, port


class Builder:
    """Collects the operations of one layer after another.

    Engines don't check bounds, so every method checks the shapes that it is given.
    """

    def __init__(self) -> None:
        self.inputs: dict[str, Value] = {}
        self.operations: list[Operation] = []
        self.objectives: list[Objective] = []
        self.weights: list[Weight] = []
        self.weights_in_use: set[Weight] = set()  # by this layer's operations
        self.advice: list[str] = []
        self._producers: dict[Value, Operation] = {}
        self._levels: dict[Value, tuple[float, float]] = {}
        self._used: set[Weight] = set()
        self._streams = 0
        self._layer = ""
        self._trainable = True

    def begin_layer(self, layer: str, *, trainable: bool) -> None:
        self._layer, self._trainable = layer, trainable
        self.weights, self.weights_in_use, self.advice = [], set(), []

    def advise(self, message: str) -> None:
        """Says something about the layer that doesn't stop it from running."""
        self.advice.append(message)

    def input(self, shape: Shape) -> Value:
        self.inputs[self._layer] = value = Value(shape)
        return value

    def producer(self, x: Value) -> Operation | None:
        return self._producers.get(x)

    def set_levels(self, x: Value, low: float, high: float) -> None:
        """Notes what a class label should aim at in x, away from the label's place and at it."""
        self._levels[x] = low, high

    def levels(self, x: Value) -> tuple[float, float]:
        while x not in self._levels and isinstance(producer := self.producer(x), View | Drop):
            x = producer.x
        return self._levels.get(x, (0.0, 1.0))

    def picture(self, x: Value) -> tuple[int, int]:
        """The height and width of the picture that a feature map was made from."""
        _, height, width = x.shape
        while (producer := self.producer(x)) and producer.inputs:
            if len((x := producer.x).shape) == 3:
                _, height, width = x.shape
        return height, width

    def output(self, kind: type[Objective] = Objective, **objective: Any) -> None:
        self.objectives.append(kind(self._layer, **objective))

    def weight(self, name: str, shape: Shape, initialiser: Initialiser = _ZEROS, mask: Array | None = None) -> Weight:
        """An array that the layer learns. Use each in one operation."""
        return self._keep(Weight(self._layer, name, shape, initialiser, self._trainable, mask))

    def product(self, x: Value, weight: Weight, bias: Weight | None = None) -> Value:
        """x · weightᵀ + bias, over the last axis."""
        _require_shape(weight, (weight.shape[0], x.shape[-1]))
        _require_shape(bias, weight.shape[:1])
        return self._add(Product, [x], (*x.shape[:-1], weight.shape[0]), weight, bias)

    def matmul(self, a: Value, b: Value) -> Value:
        """The matrix product over the last two axes. Any axes before them must agree."""
        _require(len(a.shape) > 1, f"{format_shape(a.shape)} is not a matrix")
        _require_shape(b, (*a.shape[:-2], a.shape[-1], b.shape[-1]))
        return self._add(PairProduct, [a, b], (*a.shape[:-1], b.shape[-1]))

    def convolve(self, x: Value, weight: Weight, bias: Weight | None, window: Window, groups: int = 1) -> Value:
        _require_groups(weight, window, groups, x.shape[0])
        _require_shape(bias, weight.shape[:1])
        return self._add(Convolve, [x], (weight.shape[0], *_slide(window, x.shape[1:])), weight, bias, window, groups)

    def convolve_transposed(
        self, x: Value, weight: Weight, bias: Weight | None, window: Window, shape: Shape, groups: int = 1
    ) -> Value:
        """The reverse of convolving a value of the given shape."""
        _require_groups(weight, window, groups, shape[0])
        _require_shape(x, (weight.shape[0], *_slide(window, shape[1:])))
        _require_shape(bias, shape[:1])
        return self._add(Convolve, [x], shape, weight, bias, window, groups, True)

    def max_pool(self, x: Value, window: Window) -> Value:
        return self._add(MaxPool, [x], (x.shape[0], *_slide_within(window, x)), window)

    def max_pool_with_places(self, x: Value, window: Window) -> tuple[Value, Value]:
        shape = (x.shape[0], *_slide_within(window, x))
        y, places = Value(shape), Value(shape, "index", (window, x.shape[1:]))
        self._append(MaxPool(self._layer, (x,), (y, places), window))
        return y, places

    def max_unpool(self, x: Value, places: Value) -> Value:
        if places.origin is None:
            raise ValueError("the places must come from a max pool")
        _require_shape(x, places.shape)
        window, space = places.origin
        return self._add(Unpool, [x, places], (x.shape[0], *space), window)

    def average_pool(self, x: Value, window: Window) -> Value:
        return self._add(AveragePool, [x], (x.shape[0], *_slide(window, x.shape[1:])), window)

    def spread(self, x: Value, window: Window, space: Shape) -> Value:
        """The reverse of adding up each window over `space`."""
        _require_shape(x, (x.shape[0], *_slide(window, space)))
        return self._add(Spread, [x], (x.shape[0], *space), window)

    def apply(self, function: Function, x: Value, a: float = 0.0, b: float = 0.0) -> Value:
        """One of `functions.FUNCTIONS`, which says what a and b mean to each."""
        _require(function in FUNCTIONS, f"there is no function “{function}”")
        return self._add(Apply, [x], x.shape, function, a, b)

    def rescale(self, x: Value, weight: Weight | None, bias: Weight | None, axis: int | None) -> Value:
        """x · weight + bias. Each runs along one axis, or has x's own shape if `axis` is None."""
        axis = None if axis is None else _axis(x, axis)
        for each in (weight, bias):
            _require_shape(each, x.shape if axis is None else (x.shape[axis],))
        return self._add(Rescale, [x], x.shape, weight, bias, axis) if weight or bias else x

    def normalise(self, x: Value, axis: int, epsilon: float, *, centre: bool) -> Value:
        """Along one axis: to mean 0 and variance 1 with `centre`, and to length 1 without."""
        return self._add(Normalise, [x], x.shape, _axis(x, axis), epsilon, centre)

    def batch_normalise(
        self, x: Value, weight: Weight | None, bias: Weight | None, epsilon: float, momentum: float
    ) -> Value:
        """Keeps `running_mean` and `running_var`. In a frozen layer they stay as they are, and training uses them."""
        channels = x.shape[:1]
        for each in (weight, bias):
            _require_shape(each, channels)
        mean = self._keep(Weight(self._layer, "running_mean", channels, _ZEROS, trainable=False))
        variance = self._keep(Weight(self._layer, "running_var", channels, _ONES, trainable=False))
        return self._add(BatchNormalise, [x], x.shape, weight, bias, mean, variance, epsilon, momentum, self._trainable)

    def recur(self, cell: Cell, gates: Value, weight: Weight, bias: Weight | None) -> Value:
        """The state after each step, from the inputs' share of the gates, [step, gates · units], in PyTorch's order."""
        steps, units = gates.shape[0], weight.shape[-1]
        _require_shape(gates, (steps, GATES[cell] * units))
        _require_shape(weight, (GATES[cell] * units, units))
        _require_shape(bias, weight.shape[:1])
        return self._add(Recur, [self.reshape(gates, (steps, GATES[cell], units))], (steps, units), cell, weight, bias)

    def multiply(self, x: Value, other: Value) -> Value:
        _require_shape(other, x.shape)
        return self._add(Times, [x, other], x.shape)

    def add(self, x: Value, other: Value) -> Value:
        _require_shape(other, x.shape)
        return self._add(Sum, [x, other], x.shape)

    def dropout(self, x: Value, rate: float) -> Value:
        _require(0 <= rate < 1, f"a dropout rate of {rate} is not from 0 to below 1")
        self._streams += 1
        return self._add(Drop, [x], x.shape, rate, self._streams) if rate else x

    def softmax(self, x: Value, axis: int) -> Value:
        return self._add(SoftmaxOver, [x], x.shape, _axis(x, axis))

    def reshape(self, x: Value, shape: Shape) -> Value:
        _require(math.prod(shape) == x.size, f"{format_shape(x.shape)} can't be reshaped to {format_shape(shape)}")
        return x if shape == x.shape else self._add(Reshaping, [x], shape)

    def alias(self, x: Value) -> Value:
        """The same numbers as a new value, at no cost."""
        return self._add(Reshaping, [x], x.shape)

    def permute(self, x: Value, order: Shape) -> Value:
        _require(sorted(order) == list(range(len(x.shape))), f"{order} is no order for {format_shape(x.shape)}")
        return self._add(Permuting, [x], tuple(x.shape[axis] for axis in order), order)

    def slice(self, x: Value, axis: int, start: int, length: int) -> Value:
        axis = _axis(x, axis)
        _require(0 <= start <= x.shape[axis] - length, f"the slice doesn't fit {format_shape(x.shape)}")
        return self._add(Slicing, [x], with_length(x.shape, axis, length), axis, start)

    def pad(self, x: Value, margins: Sequence[tuple[int, int]]) -> Value:
        """`margins` holds, for each axis, the zeros before and after."""
        _require(min(map(min, margins)) >= 0, "a margin is negative")
        shape = tuple(length + sum(margin) for length, margin in zip(x.shape, margins, strict=True))
        return self._add(Padding, [x], shape, tuple(margins))

    def repeat(self, x: Value, times: Shape) -> Value:
        """Repeats each number so many times along each axis."""
        return self._add(Repeating, [x], tuple(length * each for length, each in zip(x.shape, times, strict=True)))

    def flatten(self, x: Value) -> Value:
        return self.reshape(x, (x.size,))

    def concat(self, values: Sequence[Value], axis: int) -> Value:
        first = values[0]
        axis = _axis(first, axis)
        for value in values:
            _require_shape(value, with_length(first.shape, axis, value.shape[_axis(value, axis)]))
        shape = with_length(first.shape, axis, sum(value.shape[axis] for value in values))
        return self._add(Joining, values, shape, axis)

    def constant(self, array: Array) -> Value:
        self._append(Constant(self._layer, (), (result := Value(array.shape),), array))
        return result

    def propose(self, scores: Value, deltas: Value, anchors: Value, rule: ProposalRule) -> tuple[Value, ...]:
        """The proposals, their scores and their count."""
        kinds, rows, columns = scores.shape
        _require_shape(deltas, (4 * kinds, rows, columns))
        _require_shape(anchors, (kinds, 4))
        _require(scores.size <= MOST_CANDIDATES, "there are too many candidates")
        results = Value((scores.size, 5)), Value((scores.size,)), Value((1,), "count")
        self._append(Propose(self._layer, (scores, deltas, anchors), results, rule))
        return results

    def _add(self, kind: type[Operation], inputs: Sequence[Value], shape: Shape, *settings: Any) -> Value:
        # These run for every operation, so their messages are made only on failure.
        if min(shape, default=0) <= 0:
            raise ValueError(f"the shape {format_shape(shape)} holds nothing")
        if inputs[0].type != "float":
            raise ValueError(f"{inputs[0].type} values can't be computed with")
        result = Value(shape)
        self._append(kind(self._layer, tuple(inputs), (result,), *settings))
        return result

    def _append(self, operation: Operation) -> None:
        # An engine packs a weight for the one operation that uses it.
        for weight in operation.weights:
            if weight in self._used:
                raise ValueError(f"the weight “{weight.name}” is used twice")
            self._used.add(weight)
            self.weights_in_use.add(weight)
        self._producers[operation.y] = operation
        self.operations.append(operation)

    def _keep(self, weight: Weight) -> Weight:
        for other in self.weights:
            if other.name == weight.name:
                raise ValueError(f"two weights are named “{weight.name}”")
        self.weights.append(weight)
        return weight


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _require_shape(item: Value | Weight | None, shape: Shape) -> None:
    if item is not None and item.shape != shape:
        raise ValueError(f"{format_shape(item.shape)} was given where {format_shape(shape)} is needed")


def _axis(x: Value, axis: int) -> int:
    if not -len(x.shape) <= axis < len(x.shape):
        raise ValueError(f"{format_shape(x.shape)} has no axis {axis}")
    return axis % len(x.shape)


def _require_groups(weight: Weight, window: Window, groups: int, wide_channels: int) -> None:
    _require(wide_channels % groups == weight.shape[0] % groups == 0, f"the channels don't make {groups} groups")
    _require_shape(weight, (weight.shape[0], wide_channels // groups, *window.size))


@lru_cache(1024)
def _slide(window: Window, space: Shape) -> Shape:
    _require(min(window.size + window.stride + window.dilation) > 0 <= min(window.before + window.after), "bad window")
    if len(space) != len(window.size) or min(places := window.output(space)) < 1:
        raise ValueError(f"the window doesn't fit {format_shape(space)}")
    return places


def _slide_within(window: Window, x: Value) -> Shape:
    within = all(max(pads) < size for size, *pads in zip(window.size, window.before, window.after, strict=True))
    _require(within and set(window.dilation) == {1}, "a window lies wholly in the padding")
    return _slide(window, x.shape[1:])
