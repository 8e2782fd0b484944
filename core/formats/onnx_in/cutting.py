"""Picking, joining, padding and repeating a flow's values, with the layers that do so."""

import math
from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.calls import Allowance
from layerloom.core.formats.onnx_in.flow import MIXES_SAMPLES, Flow, Margins
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.formats.onnx_in.steps import Tap, add
from layerloom.core.formats.onnx_in.strides import Run, merged
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.enlarging import Upsample
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.shapes import Crop, ZeroPad
from layerloom.core.program.builder import with_length

MOST_BRANCHES = 32


def crop(tap: Tap, axis: int, start: int, length: int) -> Tap:
    """Cutting out just what a Concat joined needs no layer."""
    if length == tap.shape[axis]:
        return tap
    if isinstance(tap.step.layer, Concat) and tap.step.layer.axis == axis:
        offset = 0
        for part in tap.step.sources:
            if offset <= start and start + length <= offset + part.shape[axis]:
                return crop(part, axis, start - offset, length)
            offset += part.shape[axis]
    return tap.then(Crop(start, length, axis))


def picked(x: Flow, axis: int, places: Sequence[int], allowance: Allowance) -> Flow:
    """The given places of one axis, in the given order."""
    require(len(places), "Its result is empty.")
    count, length = len(places), x.shape[axis]
    first, gap = places[0], places[1] - places[0] if count > 1 else 1
    is_even = gap > 0 and (isinstance(places, range) or bool((np.diff(places) == gap).all()))
    if is_even and count == length:
        return x
    axis = x.own_axis(axis)
    if count == 1 and (part := _joined_part(x, axis, first)):
        return part
    if is_even and gap == 1:
        tap, layout, at = x.along(axis)
        return x.after(crop(tap, at, first, count), layout)
    if is_even and length == count * gap:
        blocks = x.reshaped((*x.shape[:axis], count, gap, *x.shape[axis + 1 :]))
        return picked(blocks, axis + 1, [first], allowance).reshaped(with_length(x.shape, axis, count))
    allowance.take((count, length))
    return mixed(x, axis, np.asarray(places)[:, None] == np.arange(length))


def _joined_part(x: Flow, axis: int, place: int) -> Flow | None:
    """One direction of a bidirectional layer, which ONNX has on an axis of its own and the Concat end to end."""
    layer, parts = x.tap.step.layer, x.tap.step.sources
    if not (isinstance(layer, Concat) and len({part.shape for part in parts}) == 1):
        return None
    size = math.prod(parts[0].shape[layer.axis :])
    if x.axes[axis] != (Run(len(parts), size),):
        return None
    axes = [
        tuple(run if run.stride < size else Run(run.length, run.stride // len(parts)) for run in runs)
        for runs in x.axes
    ]
    axes[axis] = ()
    return Flow(parts[place], tuple(map(merged, axes)), x.batch)


def mixed(x: Flow, axis: int, shares: Array) -> Flow:
    """Each new place of an axis as a fixed blend of the old ones: a frozen dense layer."""
    others = [group for group in x.layout([axis]) if group != [axis]]
    layout = [*others, [axis]]
    layer = Dense(len(shares), bias=False, last_axis=bool(others), trainable=False)
    return x.after(add(layer, x.laid_out(layout), weight=shares), layout)


def _spatial(x: Flow, axes: Sequence[int]) -> list[list[int]]:
    """A layout for a layer that takes channels, and then one or two axes, among which are the given ones."""
    layout = x.layout(axes)
    if len(layout) in (2, 3) and all([axis] in layout[1:] for axis in axes):
        return layout
    return [[axis for axis in range(x.ndim) if axis not in axes], *([axis] for axis in axes)]


def _in_pairs(axes: Sequence[int]) -> list[Sequence[int]]:
    return [axes[max(end - 2, 0) : end] for end in range(len(axes), 0, -2)]


def zero_padded(x: Flow, margins: Margins) -> Flow:
    for axes in _in_pairs([x.own_axis(axis) for axis, margin in enumerate(margins) if any(margin)]):
        layout = _spatial(x, axes)
        own = [margins[group[0]] if group and group[0] in axes else (0, 0) for group in layout[1:]]
        widest = [max(margin) for margin in own]
        tap = x.laid_out(layout).then(ZeroPad(widest[0] if len(own) == 1 else (widest[0], widest[1])))
        for at, (margin, most) in enumerate(zip(own, widest, strict=True), 1):
            tap = crop(tap, at, most - margin[0], tap.shape[at] - 2 * most + sum(margin))
        x = x.after(tap, layout)
    return x


def repeated(x: Flow, times: Sequence[int]) -> Flow:
    """Each value so many times in a row, along each axis."""
    for axes in _in_pairs([x.own_axis(axis) for axis, each in enumerate(times) if each > 1]):
        layout = _spatial(x, axes)
        own = [times[group[0]] if group and group[0] in axes else 1 for group in layout[1:]]
        x = x.after(x.laid_out(layout).then(Upsample(own[0] if len(own) == 1 else (own[0], own[1]))), layout)
    return x


def broadcast(x: Flow, shape: Sequence[int]) -> Flow:
    x = x.with_rank(len(shape))
    return repeated(x, [new // old for new, old in zip(shape, x.shape, strict=True)])


def joined(parts: Sequence[Flow], axis: int) -> Flow:
    whole = parts[0]
    for start in range(1, len(parts), MOST_BRANCHES - 1):
        whole = _joined_at_once([whole, *parts[start : start + MOST_BRANCHES - 1]], axis)
    return whole


def _joined_at_once(parts: Sequence[Flow], axis: int) -> Flow:
    first = parts[0]
    axis = first.own_axis(axis)
    require_fit(len({with_length(part.shape, axis, 0) for part in parts}) == 1)
    require(len({part.batch for part in parts}) == 1, MIXES_SAMPLES)
    layout = first.layout([axis])
    layer = Concat(len(parts), layout.index([axis]))
    return first.after(add(layer, *(part.laid_out(layout) for part in parts)), layout)
