"""Convolutions and pools, whose padding ONNX can state in many more ways than a layer can."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from layerloom.core.arrays import Shape
from layerloom.core.formats.onnx_in.calls import Call, Handler, Places
from layerloom.core.formats.onnx_in.cutting import crop, zero_padded
from layerloom.core.formats.onnx_in.flow import Flow, Layout
from layerloom.core.formats.onnx_in.reducing import reduced
from layerloom.core.formats.onnx_in.refusals import UnsupportedError, require, require_fit
from layerloom.core.formats.onnx_in.scaling import scaled
from layerloom.core.formats.onnx_in.steps import Tap, add
from layerloom.core.layers.convolution import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d
from layerloom.core.layers.enlarging import MaxUnpool
from layerloom.core.layers.pooling import AvgPool1d, AvgPool2d, MaxPool1d, MaxPool2d


@dataclass(frozen=True)
class _Axis:
    """How a window slides along the ONNX axis `number`."""

    number: int
    length: int
    size: int
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def extent(self) -> int:
        return self.dilation * (self.size - 1) + 1

    def places(self, round_up: bool = False) -> int:
        whole, left_over = divmod(self.length + self.before + self.after - self.extent, self.stride)
        return whole + 1 + (round_up and left_over > 0 and (whole + 1) * self.stride < self.length + self.before)

    def padded(self, before: int, after: int) -> "_Axis":
        return replace(self, before=before, after=after)

    def sharing(self, total: int, *, more_after: bool = True) -> "_Axis":
        less = max(total, 0) // 2
        return self.padded(less, total - less) if more_after or total < 0 else self.padded(total - less, less)

    def same(self, *, more_after: bool = True) -> "_Axis":
        return self.sharing(max(self.extent - (self.length - 1) % self.stride - 1, 0), more_after=more_after)


def _axes(call: Call, x: Flow, sizes: Shape) -> list[_Axis]:
    count = x.ndim - 2
    require_fit(count > 0 and len(sizes) == count)
    x.require_batch_at(0)
    strides, dilations = (call.get(name) or [1] * count for name in ("strides", "dilations"))
    rule = call.get("auto_pad") or "NOTSET"
    pads = (rule == "NOTSET" and call.get("pads")) or [0] * 2 * count
    require_fit(min(*sizes, *strides, *dilations) > 0 <= min(pads))
    parts = zip(range(2, x.ndim), x.shape[2:], sizes, strides, dilations, pads[:count], pads[count:], strict=True)
    axes = [_Axis(*each) for each in parts]
    return [axis.same(more_after=rule == "SAME_UPPER") for axis in axes] if rule.startswith("SAME") else axes


def _sliding(x: Flow, axes: list[_Axis]) -> tuple[list[_Axis], Layout]:
    """Keras writes a 1-D layer as a 2-D one with a height of 1. Such idle axes are left out."""
    busy = [axis for axis in axes if (axis.length, axis.size, axis.before, axis.after) != (1, 1, 0, 0)]
    if busy and (len(axes) > 2 or len(x.tap.shape) == 2):
        axes = busy
    require(len(axes) < 3, f"It slides along {len(axes)} axes, and layers along one or two.")
    return axes, [[1], *([axis.number] for axis in axes)]


def _each(axes: list[_Axis], name: str) -> Any:
    return tuple(getattr(axis, name) for axis in axes) if len(axes) > 1 else getattr(axes[0], name)


def _bordered(x: Flow, axes: list[_Axis]) -> tuple[Flow, list[_Axis]]:
    """With the padding as layers of its own."""
    margins = {axis.number: (axis.before, axis.after) for axis in axes}
    x = zero_padded(x, tuple(margins.get(number, (0, 0)) for number in range(x.ndim)))
    return x, [replace(axis, length=x.shape[axis.number], before=0, after=0) for axis in axes]


def _is_even(axes: list[_Axis]) -> bool:
    """Whether the padding before can stand on both sides: more or less of it after only matters if it is reached."""
    return all(axis.padded(axis.before, axis.before).places() == axis.places() for axis in axes)


def _conv(call: Call) -> Flow:
    x, weight, bias = call.flow(), call.constant(1), call.optional(2, "biases")
    axes = _axes(call, x, weight.shape[2:])
    if x.unpadded and x.unpadded[1][:2] == ((0, 0), (0, 0)):
        x, margins = x.unpadded
        axes = [
            replace(axis, length=x.shape[axis.number]).padded(axis.before + before, axis.after + after)
            for axis, (before, after) in zip(axes, margins[2:], strict=True)
        ]
    axes, layout = _sliding(x, axes)
    is_same = not _is_even(axes) and all(axis == axis.same() for axis in axes)
    if not (is_same or _is_even(axes)):
        x, axes = _bordered(x, axes)
    groups = call.get("group", 1)
    layer = (Conv2d if len(axes) == 2 else Conv1d)(
        len(weight),
        _each(axes, "size"),
        _each(axes, "stride"),
        "same" if is_same else _each(axes, "before"),
        bias is not None,
        _each(axes, "dilation"),
        "depthwise" if 1 < groups == x.shape[1] else groups,
    )
    weight = weight.reshape(*weight.shape[:2], *(axis.size for axis in axes))
    return x.after(add(layer, x.laid_out(layout), weight=weight, bias=bias), layout)


def _conv_transpose(call: Call) -> Flow:
    x, weight, bias = call.flow(), call.constant(1), call.optional(2, "biases")
    axes, rule = _axes(call, x, weight.shape[2:]), call.get("auto_pad", "")
    require(len(axes) < 3, f"It slides along {len(axes)} axes, and layers along one or two.")
    extras, asked = call.get("output_padding") or [0] * len(axes), call.get("output_shape")
    paddings, more, cuts = [], [], []
    for at, (axis, extra) in enumerate(zip(axes, extras, strict=True)):
        full = (axis.length - 1) * axis.stride + axis.extent + extra
        if asked or rule.startswith("SAME"):
            length = asked[at - len(axes)] if asked else axis.length * axis.stride
            axis = axis.sharing(full - length, more_after=rule == "SAME_UPPER")
        spare = extra + axis.before - axis.after
        padding = axis.before if 0 <= spare < axis.stride else max(min(axis.before, axis.after - extra), 0)
        paddings.append(padding)
        more.append(max(extra + padding - axis.after, 0))
        cuts.append((axis.before - padding, full - axis.before - axis.after))
    groups = call.get("group", 1)
    settings: dict[str, Any] = {
        "channels": weight.shape[1] * groups,
        **{name: _each(axes, name) for name in ("stride", "dilation")},
        "kernel": _each(axes, "size"),
        "padding": tuple(paddings) if len(axes) > 1 else paddings[0],
        "output_padding": tuple(more) if len(axes) > 1 else more[0],
    }
    kept = [(padding + start, length) for padding, (start, length) in zip(paddings, cuts, strict=True)]
    is_same = kept == [((axis.extent - axis.stride) // 2, axis.length * axis.stride) for axis in axes]
    if is_same and any((axis.extent - axis.stride) % 2 for axis in axes):
        settings, cuts = settings | {"padding": "same", "output_padding": 0}, []
    layer = (ConvTranspose2d if len(axes) == 2 else ConvTranspose1d)(bias=bias is not None, groups=groups, **settings)
    layout = [[number] for number in range(1, x.ndim)]
    return x.after(_cropped(add(layer, x.laid_out(layout), weight=weight, bias=bias), cuts), layout)


def _cropped(tap: Tap, cuts: list[tuple[int, int]]) -> Tap:
    for at, (start, length) in enumerate(cuts, 1):
        tap = crop(tap, at, start, length)
    return tap


def _pool_axes(call: Call) -> tuple[list[_Axis], Layout, list[int]]:
    x = call.flow()
    axes, layout = _sliding(x, _axes(call, x, tuple(call.get("kernel_shape"))))
    require(all(axis.extent == axis.size for axis in axes), "Its window has gaps, and a pooling layer's has none.")
    counts = [axis.places(bool(call.get("ceil_mode"))) for axis in axes]
    require_fit(min(counts) > 0)
    return axes, layout, counts


def _pool_settings(axes: list[_Axis]) -> tuple[Any, Any, Any]:
    size, stride = _each(axes, "size"), _each(axes, "stride")
    return size, "window" if stride == size else stride, _each(axes, "before")


def _max_pool(call: Call) -> tuple[Flow] | tuple[Flow, Places]:
    """Padding never wins, so any will do that puts the windows in the same places. Those to spare are cut off."""
    x, (axes, layout, counts) = call.flow(), _pool_axes(call)
    choices = []
    for round_up in (False, True):
        fitting = [
            [
                (even, start, even.places(round_up) - count)
                for start, pad in enumerate(range(axis.before, min(axis.size, 1024) // 2 + 1, axis.stride))
                if (even := axis.padded(pad, pad)).places(round_up) >= start + count
            ]
            for axis, count in zip(axes, counts, strict=True)
        ]
        if all(fitting):
            choices.append((sum(each[0][2] for each in fitting), round_up, [each[0] for each in fitting]))
    require(choices, "Its padding is over half its window, which a pooling layer's can't be.")
    spare, round_up, chosen = min(choices, key=lambda choice: choice[:2])
    has_places = any(call.wanted[1:])
    require(
        not (has_places and (spare or call.get("storage_order"))), "Its indices are used, in a way that no layer's are."
    )
    kind = MaxPool2d if len(axes) == 2 else MaxPool1d
    tap = add(kind(*_pool_settings([axis for axis, _, _ in chosen]), round_up, has_places), x.laid_out(layout))
    y = x.after(_cropped(tap, [(start, count) for (_, start, _), count in zip(chosen, counts, strict=True)]), layout)
    return (y, Places(Tap(tap.step, 1))) if has_places else (y,)


def _average_pool(call: Call) -> Flow:
    """A layer counts padding as zeros. Where ONNX leaves it out, a frozen scale makes up for that at the edges."""
    x, (axes, layout, counts) = call.flow(), _pool_axes(call)
    if all((axis.size, axis.before, axis.after) == (axis.length, 0, 0) for axis in axes):
        return reduced(x, range(2, x.ndim), "mean", keep=True)
    reaches = [(count - 1) * axis.stride + axis.size for axis, count in zip(axes, counts, strict=True)]
    ours = [
        a.padded(a.before, max(a.after, reach - a.length - a.before)) for a, reach in zip(axes, reaches, strict=True)
    ]
    if not _is_even(ours) or any(2 * axis.before > axis.size for axis in ours):
        x, ours = _bordered(x, ours)
    y = x.after(add((AvgPool2d if len(axes) == 2 else AvgPool1d)(*_pool_settings(ours)), x.laid_out(layout)), layout)
    gains = []
    for axis, count in zip(axes, counts, strict=True):
        call.allowance.take((8, count))
        starts = np.arange(count) * axis.stride - axis.before
        low, high = (-axis.before, axis.length + axis.after) if call.get("count_include_pad") else (0, axis.length)
        gain = axis.size / (np.minimum(starts + axis.size, high) - np.maximum(starts, low))
        require((gain > 0).all(), "Some of its windows lie wholly in the padding.")
        if (gain != 1).any():
            gains.append(gain.reshape(-1, *[1] * (y.ndim - 1 - axis.number)))
    call.allowance.take(counts if gains else ())
    return scaled(y, call.allowance, reduce(np.multiply, gains), trainable=False) if gains else y


def _max_unpool(call: Call) -> Flow:
    x, places = call.flow(), call.args[1]
    if not isinstance(places, Places):
        raise UnsupportedError("Its indices don't come straight from a max pool.")
    axes, layout = _axes(call, x, tuple(call.get("kernel_shape"))), [[number] for number in range(1, x.ndim)]
    y = x.after(add(MaxUnpool(), x.laid_out(layout), places.tap), layout)
    own = [(axis.length - 1) * axis.stride + axis.size - axis.before - axis.after for axis in axes]
    asked = call.integers("output_shape", 2) or own
    require(tuple(asked[-len(axes) :]) == y.shape[2:], "Its result has another size than what the pool was given.")
    return y


WINDOWS: dict[str, Handler] = {
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "MaxPool": _max_pool,
    "AveragePool": _average_pool,
    "MaxUnpool": _max_unpool,
}
