"""Operators that pick, join, pad or repeat values."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import onnx

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in import geometry
from layerloom.core.formats.onnx_in.calls import Allowance, Call, Handler
from layerloom.core.formats.onnx_in.flow import MIXES_SAMPLES, Flow, Margins
from layerloom.core.formats.onnx_in.reading import FLOATS
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.formats.onnx_in.scaling import scaled
from layerloom.core.formats.onnx_in.steps import MOST_VALUES, Tap, add
from layerloom.core.formats.onnx_in.strides import Run, merged
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.enlarging import Upsample
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.shapes import Crop, Slice, ZeroPad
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
    first = parts[0]
    if len(parts) == 1:
        return first
    if len(parts) > MOST_BRANCHES:
        return joined([joined(parts[:MOST_BRANCHES], axis), *parts[MOST_BRANCHES:]], axis)
    axis = first.own_axis(axis)
    require_fit(len({with_length(part.shape, axis, 0) for part in parts}) == 1)
    require(len({part.batch for part in parts}) == 1, MIXES_SAMPLES)
    layout = first.layout([axis])
    layer = Concat(len(parts), layout.index([axis]))
    return first.after(add(layer, *(part.laid_out(layout) for part in parts)), layout)


def _concat(call: Call) -> Flow:
    """Constants at either end, such as a transformer's class token, become padding and a learned offset."""
    parts = [each for each in call.args if isinstance(each, Flow) or (isinstance(each, np.ndarray) and each.size)]
    places = [at for at, part in enumerate(parts) if isinstance(part, Flow)]
    require(len(places) == places[-1] - places[0] + 1, "It joins a constant between two parts of the data.")
    x = joined([part for part in parts if isinstance(part, Flow)], call.get("axis", 1))
    if len(places) == len(parts):
        return x
    axis = x.own_axis(call.get("axis", 1))
    margin = sum(each.shape[axis] for each in parts[: places[0]]), sum(e.shape[axis] for e in parts[places[-1] + 1 :])
    x = zero_padded(x, tuple(margin if at == axis else (0, 0) for at in range(x.ndim)))
    call.allowance.take(x.shape)
    offsets = np.concatenate([np.zeros(each.shape) if isinstance(each, Flow) else each for each in parts], axis)
    return scaled(x, call.allowance, offset=offsets)


def _slice(call: Call) -> Flow:
    x = call.flow()
    for axis, kept in geometry.sliced_ranges(call).items():
        x = picked(x, axis, kept, call.allowance)
    return x


def _gather(call: Call) -> Flow:
    require(isinstance(call.args[0], Flow), "It looks rows up in a table, as an embedding does, and no layer does.")
    x, places = call.flow(), call.constant(1, "indices")
    axis = geometry.axis_in(call.get("axis", 0), x.ndim)
    require_fit(places.size <= MOST_VALUES >> 8 and (abs(places + 0.5) < x.shape[axis]).all())
    y = picked(x, axis, (places.ravel() % x.shape[axis]).tolist(), call.allowance)
    return y.reshaped((*x.shape[:axis], *places.shape, *x.shape[axis + 1 :]))


def _split(call: Call) -> list[Flow]:
    x, (axis, ranges) = call.flow(), geometry.split_ranges(call)
    if len(set(map(len, ranges))) > 1 or not 1 < len(ranges) <= MOST_BRANCHES:
        return [picked(x, axis, kept, call.allowance) for kept in ranges]
    tap, layout, at = x.along(x.own_axis(axis))
    step = tap.then(Slice(len(ranges), at)).step
    return [x.after(Tap(step, port), layout) for port in range(len(ranges))]


def _pad(call: Call) -> Flow:
    x, margins, mode = call.flow(), geometry.pad_margins(call), call.get("mode", "constant")
    for axis, (before, after) in enumerate(margins):
        x = picked(x, axis, range(max(-before, 0), x.shape[axis] + min(after, 0)), call.allowance)
    margins = tuple((max(before, 0), max(after, 0)) for before, after in margins)
    if mode != "constant":
        require(mode in ("reflect", "edge", "wrap"), f"It pads by the rule “{mode}”, which no layer does.")
        for axis, margin in enumerate(margins):
            call.allowance.take([8, x.shape[axis] + sum(margin)])
            x = picked(x, axis, np.pad(np.arange(x.shape[axis]), margin, mode).tolist(), call.allowance)
        return x
    if value := call.number("value", 2, 0):
        require(abs(value) < 100, f"It pads with {value:g}, and a layer pads with zeros.")
        lowered = scaled(x, call.allowance, offset=np.array(-value))
        return scaled(zero_padded(lowered, margins), call.allowance, offset=np.array(value))
    return replace(zero_padded(x, margins), unpadded=(x, margins))


def _expand(call: Call) -> Flow:
    x = call.flow()
    return replace(broadcast(x, np.broadcast_shapes(x.shape, tuple(call.integers("shape", 1) or ()))), narrow=x)


def _tile(call: Call) -> Flow:
    x, times = call.flow(), call.integers("repeats", 1) or []
    require_fit(len(times) == x.ndim and min(times) > 0)
    for axis, each in enumerate(times):
        if each > 1 and x.shape[axis] == 1 and axis and x.lengths[axis - 1] == x.shape[axis - 1] > 1:
            # So Keras upsamples: the new axis is about to be merged with the one before it.
            narrow = x.reshaped((*x.shape[:axis], *x.shape[axis + 1 :]))
            wide = repeated(narrow, [each if at == axis - 1 else 1 for at in range(narrow.ndim)])
            x = wide.reshaped(with_length(x.shape, axis, each))
        elif each > 1:
            wide = x.reshaped((*x.shape[: x.own_axis(axis)], 1, *x.shape[axis:]))
            wide = repeated(wide, [each if at == axis else 1 for at in range(wide.ndim)])
            x = wide.reshaped(with_length(x.shape, axis, each * x.shape[axis]))
    return x


def _blocks(call: Call) -> Flow:
    x, size = call.flow(), call.get("blocksize")
    batch, channels, height, width = x.shape
    is_dcr = call.get("mode", "DCR") == "DCR"
    if call.operator == "SpaceToDepth":
        x = x.reshaped((batch, channels, height // size, size, width // size, size))
        x = x.transposed((0, 3, 5, 1, 2, 4) if is_dcr else (0, 1, 3, 5, 2, 4))
        return x.reshaped((batch, channels * size**2, height // size, width // size))
    left = channels // size**2
    x = x.reshaped((batch, *((size, size, left) if is_dcr else (left, size, size)), height, width))
    x = x.transposed((0, 3, 4, 1, 5, 2) if is_dcr else (0, 1, 4, 2, 5, 3))
    return x.reshaped((batch, left, height * size, width * size))


def _cast(call: Call) -> Flow | Array:
    """For CastLike too, whose second input gives the type."""
    like = call.given(1)
    if isinstance(like, Flow):
        return call.flow() if isinstance(call.args[0], Flow) else call.constant(0).astype(np.float32, copy=False)
    to = onnx.helper.np_dtype_to_tensor_dtype(like.dtype) if isinstance(like, np.ndarray) else call.get("to")
    require(to in (*FLOATS, onnx.TensorProto.DOUBLE), "It casts the data to a type other than float.")
    return call.flow()


MOVES: dict[str, Handler] = {
    **dict.fromkeys(geometry.RESHAPING, lambda call: call.flow().reshaped(geometry.new_shape(call))),
    "Transpose": lambda call: call.flow().transposed(geometry.new_order(call)),
    "Identity": lambda call: call.flow(),
    "Cast": _cast,
    "CastLike": _cast,
    "Concat": _concat,
    "Slice": _slice,
    "Gather": _gather,
    "Split": _split,
    "Pad": _pad,
    "Expand": _expand,
    "Tile": _tile,
    "DepthToSpace": _blocks,
    "SpaceToDepth": _blocks,
}
