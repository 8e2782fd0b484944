"""Shapes as the kernels take them, and the calls that only move numbers. Floats and int8 share these."""

import math
from collections.abc import Sequence

from layerloom.core.arrays import Shape
from layerloom.core.formats.c_out.calls import Call, Place, Record, Table, copy_call, typed
from layerloom.core.formats.c_out.stages import Stage
from layerloom.core.program.operations.copies import Joining, Padding, Permuting, Repeating, Slicing
from layerloom.core.program.operations.pooling import Pool
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.window import Window

MOVES = (Joining, Padding, Permuting, Repeating, Slicing)

_Axis = tuple[int, int, int]  # its length, and its steps in the source and in the destination


def around(shape: Shape, axis: int | None) -> tuple[int, int, int]:
    """How many numbers lie before an axis, along it and after it. With no axis, they all lie along it."""
    if axis is None:
        return 1, math.prod(shape), 1
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


def window_record(window: Window, wide: Shape, narrow: Shape, groups: int = 1, role: str = "window") -> Record:
    def two(sizes: Shape, otherwise: int = 1) -> Shape:
        return (otherwise, *sizes)[-2:]

    members: dict[str, int | Shape] = {
        "in": (wide[0], *two(wide[1:])),
        "out": (narrow[0], *two(narrow[1:])),
        "size": two(window.size),
        "stride": two(window.stride),
        "pad": two(window.before, 0),
        "dilation": two(window.dilation),
        "groups": groups,
    }
    return Record(role, "struct window", members)


def convolution_record(operation: Convolve) -> Record:
    return window_record(operation.window, operation.wide.shape, operation.narrow.shape, operation.groups)


def pool_record(operation: Pool) -> Record:
    return window_record(operation.window, operation.x.shape, operation.y.shape, role="pooling")


def is_pointwise(stage: Stage) -> bool:
    main = stage.main
    assert isinstance(main, Convolve)
    plain = main.groups == main.window.taps == max(main.window.stride) == 1 and not (main.transposed or stage.pool)
    return plain and not any(main.window.before + main.window.after)


def lead(x: Place, y: Place, groups: int) -> int:
    """How far before x must y start, if each group of y is written while only that group of x is read."""
    read, written = (place.size // groups * place.tensor.itemsize for place in (x, y))
    return max(written, groups * written - (groups - 1) * read)


def move(stage: Stage, reads: Sequence[Place], zero: float = 0.0) -> tuple[Place, list[Call]]:
    """Where the result of a copying stage is, and the calls that put it there. `zero` is what padding holds."""
    main, x, layers = stage.main, reads[0], stage.layers
    y, old, new = Place.new(main.y.size, x.tensor.type), _strides(main.x.shape), _strides(main.y.shape)
    if isinstance(main, Joining):
        calls, start = [], 0
        for value, part in zip(main.inputs, reads, strict=True):
            axes = list(zip(value.shape, _strides(value.shape), new, strict=True))
            calls.append(_copy(layers, part, y.part(start, y.size - start), axes))
            start += value.shape[main.axis] * new[main.axis]
        return y, calls
    if isinstance(main, Padding):
        start = sum(before * step for (before, _), step in zip(main.margins, new, strict=True))
        inside = _copy(layers, x, y.part(start, y.size - start), list(zip(main.x.shape, old, new, strict=True)))
        return y, [Call(layers, typed("fill", y), (), (y,), (y.size, zero)), inside]
    if isinstance(main, Permuting):
        axes = list(zip(main.y.shape, (old[axis] for axis in main.order), new, strict=True))
    elif isinstance(main, Slicing):
        start = main.start * old[main.axis]
        x, axes = x.part(start, x.size - start), list(zip(main.y.shape, old, new, strict=True))
    else:
        axes = []
        for length, longer, source, step in zip(main.x.shape, main.y.shape, old, new, strict=True):
            axes += [(length, source, step * (longer // length)), (longer // length, 0, step)]
    if _merged(axes) == [(y.size, 1, 1)]:
        return x.part(0, y.size), []
    return y, [_copy(layers, x, y, axes)]


def _strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _merged(axes: Sequence[_Axis]) -> list[_Axis]:
    merged: list[_Axis] = []
    for length, source, step in axes:
        if merged and merged[-1][1:] == (length * source, length * step):
            merged[-1] = (merged[-1][0] * length, source, step)
        elif length > 1:
            merged.append((length, source, step))
    return merged or [(1, 1, 1)]


def _copy(layers: tuple[str, ...], x: Place, y: Place, axes: Sequence[_Axis]) -> Call:
    walk = _merged(axes)
    if len(walk) == 1 and walk[0][1:] == (1, 1):
        return copy_call(layers, x.part(0, walk[0][0]), y.part(0, walk[0][0]))
    table, rows = Table("axes", "struct axis", len(walk), lambda: walk), math.prod(axis[0] for axis in walk[:-1])
    return Call(layers, typed("rearrange", x), (x,), (y,), (table, len(walk), rows))
