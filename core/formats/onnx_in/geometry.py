"""What the operators that only move numbers are asked for, whether they are given constants or the data."""

import math
from itertools import accumulate, pairwise, starmap

from layerloom.core.arrays import Shape
from layerloom.core.formats.onnx_in.calls import Call
from layerloom.core.formats.onnx_in.flow import Margins
from layerloom.core.formats.onnx_in.refusals import require_fit

RESHAPING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")

_MOST_AXES = 32


def axis_in(axis: int, rank: int) -> int:
    require_fit(-rank <= axis < rank)
    return axis % rank


def new_shape(call: Call) -> Shape:
    """For any of `RESHAPING`."""
    old = call.shape()
    if call.operator == "Flatten":
        axis = call.get("axis", 1)
        return math.prod(old[:axis]), math.prod(old[axis:])
    if call.operator == "Reshape":
        asked = call.integers("shape", 1) or []
        require_fit(len(asked) <= _MOST_AXES)
        asked = [old[at] if n == 0 and not call.get("allowzero") else n for at, n in enumerate(asked)]
        known = math.prod(n for n in asked if n != -1)
        shape = tuple(math.prod(old) // max(known, 1) if n == -1 else n for n in asked)
        require_fit(math.prod(shape) == math.prod(old))
        return shape
    axes = call.integers("axes", 1)
    if call.operator == "Squeeze":
        gone = {axis_in(axis, len(old)) for axis in axes} if axes else {at for at, n in enumerate(old) if n == 1}
        require_fit(all(old[axis] == 1 for axis in gone))
        return tuple(n for at, n in enumerate(old) if at not in gone)
    rank, rest = len(old) + len(axes or ()), list(old)
    require_fit(rank <= _MOST_AXES)
    added = {axis_in(axis, rank) for axis in axes or ()}
    return tuple(1 if at in added else rest.pop(0) for at in range(rank))


def new_order(call: Call) -> list[int]:
    return list(call.get("perm") or reversed(range(len(call.shape()))))


def sliced_ranges(call: Call) -> dict[int, range]:
    shape = call.shape()
    starts, ends = call.integers("starts", 1) or [], call.integers("ends", 2) or []
    axes, steps = call.integers("axes", 3) or range(len(starts)), call.integers("steps", 4) or [1] * len(starts)
    return {
        axis_in(axis, len(shape)): range(shape[axis])[max(start, -shape[axis]) : end : step]
        for axis, start, end, step in zip(axes, starts, ends, steps, strict=True)
    }


def split_ranges(call: Call) -> tuple[int, list[range]]:
    shape, parts = call.shape(), len(call.wanted)
    axis = axis_in(call.get("axis", 0), len(shape))
    most = -(-shape[axis] // parts)
    lengths = call.integers("split", 1) or [*[most] * (parts - 1), shape[axis] - most * (parts - 1)]
    require_fit(sum(lengths) == shape[axis] and len(lengths) == parts and min(lengths) >= 0)
    return axis, list(starmap(range, pairwise(accumulate(lengths, initial=0))))


def pad_margins(call: Call) -> Margins:
    rank, pads = len(call.shape()), call.integers("pads", 1) or call.get("paddings") or []
    axes = [axis_in(axis, rank) for axis in call.integers("axes", 3) or range(rank)]
    require_fit(len(pads) == 2 * len(axes))
    margins = {axis: (pads[at], pads[at + len(axes)]) for at, axis in enumerate(axes)}
    return tuple(margins.get(axis, (0, 0)) for axis in range(rank))


def reduced_axes(call: Call) -> list[int]:
    rank, axes = len(call.shape()), call.integers("axes", 1)
    if call.operator.startswith("Global"):
        return list(range(2, rank))
    if axes:
        return sorted({axis_in(axis, rank) for axis in axes})
    return [] if call.get("noop_with_empty_axes") else list(range(rank))
