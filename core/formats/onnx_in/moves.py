"""Operators that only move values."""

from dataclasses import replace

import numpy as np
import onnx

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in import geometry
from layerloom.core.formats.onnx_in.calls import Call, Handler
from layerloom.core.formats.onnx_in.cutting import MOST_BRANCHES, broadcast, joined, picked, repeated, zero_padded
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.protos import FLOATS
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.formats.onnx_in.scaling import scaled
from layerloom.core.formats.onnx_in.steps import MOST_VALUES, Tap
from layerloom.core.layers.shapes import Slice
from layerloom.core.program.builder import with_length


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
