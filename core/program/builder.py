"""The vocabulary in which a layer says what it computes."""

import math
from collections.abc import Sequence
from typing import Any

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.objective import Loss, Objective
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Joining, Reshaping
from layerloom.core.program.operations.elementwise import Apply, Drop, Function, Sum
from layerloom.core.program.operations.pooling import AveragePool, MaxPool
from layerloom.core.program.operations.products import Convolve, Product
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window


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
        self.advice: list[str] = []
        self._producers: dict[Value, Operation] = {}
        self._streams = 0
        self._layer = ""
        self._trainable = True

    def begin_layer(self, layer: str, *, trainable: bool) -> None:
        self._layer, self._trainable = layer, trainable
        self.weights, self.advice = [], []

    def advise(self, message: str) -> None:
        """Says something about the layer that doesn't stop it from running."""
        self.advice.append(message)

    def input(self, shape: Shape) -> Value:
        self.inputs[self._layer] = value = Value(shape)
        return value

    def output(self, x: Value, loss: Loss) -> None:
        scores = prediction = x
        if loss == "cross-entropy":
            # The loss does its own softmax, stably, so one that was drawn before it is looked through.
            producer = self._producers.get(x)
            if isinstance(producer, SoftmaxOver):
                scores = producer.x
            else:
                prediction = self.softmax(x, 0)
        self.objectives.append(Objective(self._layer, loss, scores, prediction))

    def weight(self, name: str, shape: Shape, initialiser: Initialiser) -> Weight:
        _require(all(name != other.name for other in self.weights), f"two weights are named “{name}”")
        self.weights.append(Weight(self._layer, name, shape, initialiser, self._trainable))
        return self.weights[-1]

    def product(self, x: Value, weight: Weight, bias: Weight | None = None) -> Value:
        """x · weightᵀ + bias, over the last axis."""
        _require_shape(weight, (weight.shape[0], x.shape[-1]))
        _require_shape(bias, weight.shape[:1])
        return self._add(Product, [x], (*x.shape[:-1], weight.shape[0]), weight, bias)

    def convolve(self, x: Value, weight: Weight, bias: Weight | None, window: Window) -> Value:
        _require_shape(weight, (weight.shape[0], x.shape[0], *window.size))
        _require_shape(bias, weight.shape[:1])
        return self._add(Convolve, [x], (weight.shape[0], *_slide(window, x)), weight, bias, window)

    def max_pool(self, x: Value, window: Window) -> Value:
        return self._add(MaxPool, [x], (x.shape[0], *_slide(window, x)), window)

    def average_pool(self, x: Value, window: Window) -> Value:
        return self._add(AveragePool, [x], (x.shape[0], *_slide(window, x)), window)

    def apply(self, function: Function, x: Value) -> Value:
        return self._add(Apply, [x], x.shape, function)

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

    def flatten(self, x: Value) -> Value:
        return self.reshape(x, (x.size,))

    def concat(self, values: Sequence[Value], axis: int) -> Value:
        first = values[0]
        axis = _axis(first, axis)
        for value in values:
            _require_shape(value, with_length(first.shape, axis, value.shape[_axis(value, axis)]))
        shape = with_length(first.shape, axis, sum(value.shape[axis] for value in values))
        return self._add(Joining, values, shape, axis)

    def _add(self, kind: type[Operation], inputs: Sequence[Value], shape: Shape, *settings: Any) -> Value:
        _require(min(shape, default=0) > 0, f"the shape {format_shape(shape)} holds nothing")
        result = Value(shape)
        self._producers[result] = operation = kind(self._layer, tuple(inputs), (result,), *settings)
        self.operations.append(operation)
        return result


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _require_shape(item: Value | Weight | None, shape: Shape) -> None:
    if item is not None and item.shape != shape:
        raise ValueError(f"{format_shape(item.shape)} was given where {format_shape(shape)} is needed")


def _axis(x: Value, axis: int) -> int:
    _require(-len(x.shape) <= axis < len(x.shape), f"{format_shape(x.shape)} has no axis {axis}")
    return axis % len(x.shape)


def _slide(window: Window, x: Value) -> Shape:
    space = x.shape[1:]
    _require(len(space) == len(window.size) and window.fits(space), f"the window doesn't fit {format_shape(x.shape)}")
    return window.output(space)
