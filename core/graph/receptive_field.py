"""How much of the input each layer's values depend on, worked out from the operations.

Every value carries, for each of its numbers, how far towards each end of each input axis it reaches. These arrays
broadcast to the value's shape, so they stay small. Both ends are counted from the far side, starting at 1: then
joining two reaches is always a maximum, and 0, which padding brings, means none.
"""

from collections.abc import Iterator
from functools import reduce
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.copies import Copy, Joining, Padding, Permuting, Repeating, Slicing
from layerloom.core.program.operations.elementwise import Apply, Drop, Rescale, Sum, Times
from layerloom.core.program.operations.normalising import BatchNormalise, Normalise
from layerloom.core.program.operations.pooling import Pool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve, PairProduct, Product
from layerloom.core.program.operations.recurrence import Recur
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window

# By input, its axis, and whether it is towards the end.
_Reach: TypeAlias = dict[tuple[Value, int, bool], Array]

_MOST_NUMBERS = 1 << 23
_NONE = np.zeros((), np.int32)
_KEEP_PLACES = (Apply, Rescale, Drop, BatchNormalise)


class _UnknownError(Exception):
    """The value is too large to follow, or comes from an operation that isn't known here."""


def receptive_fields(analysis: Analysis) -> dict[str, Shape]:
    """By layer id, the most of an input that any one of its numbers spans, when predicting.

    It is height×width for a picture, and both axes for a signal or a sequence. Layers fed only by rows have none.
    """
    return {key: field for key, field in each_receptive_field(analysis) if field}


def each_receptive_field(analysis: Analysis) -> Iterator[tuple[str, Shape | None]]:
    """The same, a layer at a time."""
    reaches = {value: _start(value) for value in analysis.lowered.inputs.values()}
    operations: dict[str, list[Operation]] = {}
    for operation in analysis.lowered.operations:
        operations.setdefault(operation.layer, []).append(operation)
    for node in analysis.order:
        for operation in operations.get(node.id, ()):
            if all(value in reaches for value in operation.inputs):
                try:
                    reach = _through(operation, [reaches[value] for value in operation.inputs])
                except _UnknownError:
                    continue
                reaches.update(dict.fromkeys(operation.outputs, reach))
        values = analysis.facts[node.id].values if node.id in analysis.facts else ()
        yield node.id, _span(reaches[values[0]]) if values and values[0] in reaches else None


def _start(x: Value) -> _Reach:
    reach: _Reach = {}
    rank = len(x.shape)
    for axis in range(rank != 2, rank) if max(x.shape) <= _MOST_NUMBERS else ():
        places = np.arange(1, x.shape[axis] + 1, dtype=np.int32)
        for to_end in (False, True):
            reach[x, axis, to_end] = _along(places if to_end else places[::-1], axis, rank)
    return reach


def _span(reach: _Reach) -> Shape | None:
    spans: dict[Value, list[int]] = {}
    for (source, axis, to_end), array in reach.items():
        if to_end:
            longest = int((array + reach[source, axis, False]).max()) - source.shape[axis]
            spans.setdefault(source, []).append(max(longest, 0))
    return max(map(tuple, spans.values()), key=np.prod, default=None)


def _through(operation: Operation, inputs: list[_Reach]) -> _Reach:
    if isinstance(operation, _KEEP_PLACES):
        return inputs[0]
    nothing = [_NONE.reshape([1] * len(value.shape)) for value in operation.inputs]
    return {
        key: _squeezed(_carry(operation, [each.get(key, none) for each, none in zip(inputs, nothing, strict=True)]))
        for key in dict.fromkeys(key for each in inputs for key in each)
    }


def _carry(operation: Operation, arrays: list[Array]) -> Array:
    x, rank = arrays[0], len(operation.y.shape)
    if not isinstance(operation, Joining | Padding) and all(array.size == 1 for array in arrays):
        return np.full([1] * rank, max(array.item() for array in arrays), np.int32)
    match operation:
        case Sum() | Times():
            return _joined(*arrays)
        case Convolve():
            return _slid(_mixed(x, operation), operation.window, operation, backwards=operation.transposed)
        case Pool():
            return _slid(x, operation.window, operation, backwards=False)
        case Spread() | Unpool():
            return _slid(reduce(_joined, arrays), operation.window, operation, backwards=True)
        case Product():
            return _over(x, -1)
        case PairProduct():
            return _joined(_over(x, -1), _over(arrays[1], -2))
        case Normalise() | SoftmaxOver():
            return _over(x, operation.axis)
        case Recur():
            return np.maximum.accumulate(x.max((1, 2)))[:, None]
        case Copy():
            return _copied(operation, arrays)
    raise _UnknownError


def _mixed(x: Array, operation: Convolve) -> Array:
    """Each output channel reaches as far as the input channels of its group."""
    if operation.groups == 1 or len(x) == 1:
        return _over(x, 0)
    by_group: Array = x.reshape(operation.groups, -1, *x.shape[1:]).max(1)
    return by_group.repeat(operation.y.shape[0] // operation.groups, 0)


def _slid(x: Array, window: Window, operation: Operation, *, backwards: bool) -> Array:
    for axis in range(1, x.ndim):
        if x.shape[axis] == 1:
            continue
        size, stride, before, gap = (
            each[axis - 1] for each in (window.size, window.stride, window.before, window.dilation)
        )
        length, count = x.shape[axis], operation.y.shape[axis]
        _require_room(x.size // length * count * size)
        places, taps = np.arange(count)[:, None], np.arange(size) * gap - before
        sources = (
            np.where((places - taps) % stride, -1, (places - taps) // stride) if backwards else places * stride + taps
        )
        inside = ((sources >= 0) & (sources < length)).reshape(count, size, *[1] * (x.ndim - axis - 1))
        x = (x.take(sources, axis, mode="clip") * inside).max(axis + 1)
    return x


def _copied(operation: Copy, arrays: list[Array]) -> Array:
    x, shape = arrays[0], operation.x.shape
    match operation:
        case Permuting():
            return operation.arrange(x)
        case Slicing():
            return x if x.shape[operation.axis] == 1 else operation.arrange(x)
        case Repeating():
            for axis, length in enumerate(operation.y.shape):
                if x.shape[axis] > 1:
                    _require_room(x.size // x.shape[axis] * length)
                    x = x.repeat(length // shape[axis], axis)
            return x
        case Padding():
            margins = [
                margin if length > 1 else (0, 0) for margin, length in zip(operation.margins, x.shape, strict=True)
            ]
            return np.pad(x, margins)
        case Joining():
            axis = operation.axis
            common = [max(lengths) for lengths in zip(*(array.shape for array in arrays), strict=True)]
            parts = zip(arrays, operation.inputs, strict=True)
            return operation.arrange(
                *(_widened(array, (*common[:axis], value.shape[axis], *common[axis + 1 :])) for array, value in parts)
            )
    return x if shape == operation.y.shape else operation.arrange(_widened(x, shape))


def _squeezed(x: Array) -> Array:
    """With a length of 1 along each axis where it doesn't vary."""
    for axis, length in enumerate(x.shape):
        if length > 1 and (x == (first := x.take([0], axis))).all():
            x = first
    return x


def _joined(first: Array, second: Array) -> Array:
    _require_room(np.broadcast(first, second).size)
    result: Array = np.maximum(first, second)
    return result


def _over(x: Array, axis: int) -> Array:
    result: Array = x.max(axis, keepdims=True)
    return result


def _along(row: Array, axis: int, rank: int) -> Array:
    return row.reshape([-1 if each == axis else 1 for each in range(rank)])


def _widened(x: Array, shape: Shape) -> Array:
    _require_room(int(np.prod(shape, dtype=float)))
    return np.broadcast_to(x, shape)


def _require_room(numbers: int) -> None:
    if numbers > _MOST_NUMBERS:
        raise _UnknownError
