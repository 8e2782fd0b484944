"""How one number of a layer's output came about: the inputs that it read, the weights, and their sum."""

from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Shape, Weights
from layerloom.core.graph.analysis import Analysis
from layerloom.core.looking.structure import own_producer, producer
from layerloom.core.program.functions import FUNCTIONS
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Reshaping
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.operations.pooling import MaxPool, Pool
from layerloom.core.program.operations.products import Convolve, Product
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window


@dataclass(frozen=True, eq=False)
class Working:
    """`patch` and `kernel` are channels×window, or rows of a dense layer. Padding is 0, or −∞ under a maximum.

    `source` is the input channels that the patch is cut from, and `read` says which of their pixels it covers.
    """

    rule: Literal["sum", "largest", "mean", "function"]
    patch: Array
    result: float
    kernel: Array | None = None
    bias: float | None = None
    source: Array | None = None
    read: Array | None = None
    first_channel: int = 0
    function: str = ""

    @property
    def products(self) -> Array:
        products: Array = self.patch if self.kernel is None else self.patch * self.kernel
        return products


def explained_operation(analysis: Analysis, layer: str, value: Value) -> Operation | None:
    """The operation behind a layer's value, if its arithmetic can be laid out."""
    operation = own_producer(analysis, layer, value)
    return operation if isinstance(operation, Convolve | Product | Pool | Apply) and value.type == "float" else None


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """An operation, with one sample's input to it. `unflattened` is the shape that a flat input had before."""

    operation: Operation
    x: Array
    weights: Weights
    unflattened: Shape | None = None

    @classmethod
    def of(cls, analysis: Analysis, operation: Operation, x: Array, weights: Weights) -> "Arithmetic":
        before = producer(analysis, operation.x)
        return cls(operation, x, weights, before.x.shape if isinstance(before, Reshaping) and x.ndim == 1 else None)

    def working(self, place: int) -> Working:
        """For the number at this flat place of the output."""
        operation = self.operation
        index = tuple(map(int, np.unravel_index(place, operation.y.shape)))
        if isinstance(operation, Convolve):
            return self._convolved(operation, index)
        if isinstance(operation, Product):
            patch = self.x[index[:-1]].astype(float)
            kernel, bias = self._weight(operation)[index[-1]], self._bias(operation, index[-1])
            shape, result = self.unflattened or patch.shape, float((patch * kernel).sum()) + (bias or 0)
            return Working("sum", patch.reshape(shape), result, kernel.reshape(shape), bias)
        if isinstance(operation, Pool):
            source, largest = self.x[index[0], None], isinstance(operation, MaxPool)
            patch, read = _cut(source, _taps(operation.window, index[1:]), -np.inf if largest else 0)
            result = float(patch.max() if largest else patch.mean())
            rule: Literal["largest", "mean"] = "largest" if largest else "mean"
            return Working(rule, patch, result, source=source, read=read, first_channel=index[0])
        assert isinstance(operation, Apply)
        patch = np.array([self.x[index]], float)
        result = float(FUNCTIONS[operation.function](patch, operation.a, operation.b)[0][0])
        return Working("function", patch, result, function=operation.function)

    def _convolved(self, operation: Convolve, index: tuple[int, ...]) -> Working:
        channel, weight = index[0], self._weight(operation)
        group, within = divmod(channel, operation.y.shape[0] // operation.groups)
        count = len(self.x) // operation.groups
        channels = slice(group * count, (group + 1) * count)
        if operation.transposed:
            kernel, taps = weight[channels, within], _transposed_taps(operation.window, index[1:])
        else:
            kernel, taps = weight[channel], _taps(operation.window, index[1:])
        patch, read = _cut(self.x[channels], taps, 0)
        bias = self._bias(operation, channel)
        result = float((patch * kernel).sum()) + (bias or 0)
        return Working("sum", patch, result, kernel, bias, self.x[channels], read, channels.start)

    def _weight(self, operation: Convolve | Product) -> Array:
        return operation.weight.masked(self.weights[operation.layer][operation.weight.name])

    def _bias(self, operation: Convolve | Product, unit: int) -> float | None:
        return float(self.weights[operation.layer][operation.bias.name][unit]) if operation.bias else None


def _taps(window: Window, pixel: tuple[int, ...]) -> list[Array]:
    """Along each axis, where in the input each tap lies. It may be outside."""
    axes = zip(pixel, window.size, window.stride, window.before, window.dilation, strict=True)
    return [at * stride - before + np.arange(size) * dilation for at, size, stride, before, dilation in axes]


def _transposed_taps(window: Window, pixel: tuple[int, ...]) -> list[Array]:
    """The input that reaches this pixel through each tap, or −1 where the stride steps over it."""
    axes = zip(pixel, window.size, window.stride, window.before, window.dilation, strict=True)
    parts = [divmod(at + before - np.arange(size) * dilation, stride) for at, size, stride, before, dilation in axes]
    return [np.where(left_over, -1, places) for places, left_over in parts]


def _cut(source: Array, taps: list[Array], padding: float) -> tuple[Array, Array]:
    space = source.shape[1:]
    inside = [(places >= 0) & (places < length) for places, length in zip(taps, space, strict=True)]
    clipped = [places.clip(0, length - 1) for places, length in zip(taps, space, strict=True)]
    patch = source[np.ix_(np.arange(len(source)), *clipped)].astype(float)
    read = np.zeros(space, bool)
    read[np.ix_(*(places[kept] for places, kept in zip(taps, inside, strict=True)))] = True
    return np.where(reduce(np.logical_and.outer, inside), patch, padding), read
