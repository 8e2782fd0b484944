"""Operators that take many of a sample's values together: means, softmaxes and normalisations."""

import math
from collections.abc import Callable, Iterable
from typing import Literal

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in import geometry
from layerloom.core.formats.onnx_in.arithmetic import merged_flows
from layerloom.core.formats.onnx_in.calls import Call, Handler
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.refusals import require, require_fit
from layerloom.core.formats.onnx_in.scaling import scaled
from layerloom.core.formats.onnx_in.steps import add
from layerloom.core.layers.activations import LeakyReLU, Softmax
from layerloom.core.layers.arithmetic import Power, Scale
from layerloom.core.layers.base import Layer
from layerloom.core.layers.log_softmax import LogSoftmax
from layerloom.core.layers.merges import Multiply
from layerloom.core.layers.normalisation import BatchNorm, L2Norm, LayerNorm, LocalResponseNorm
from layerloom.core.layers.pooling import GlobalAvgPool, GlobalMaxPool

_LEAST_EPSILON = 1e-18


def reduced(x: Flow, axes: Iterable[int], how: Literal["mean", "sum", "max"], *, keep: bool) -> Flow:
    gone = [x.own_axis(axis) for axis in axes]
    rest = [axis for axis in range(x.ndim) if axis not in gone]
    count, y = math.prod(x.shape[axis] for axis in gone), x
    if count > 1:
        layout = x.layout(gone[:2])
        if not (len(layout) in (2, 3) and {a for group in layout[1:] for a in group} == set(gone)):
            layout = [rest, gone]
        tap = x.laid_out(layout).then(GlobalMaxPool() if how == "max" else GlobalAvgPool())
        y = Flow.over(tap, [1 if axis in gone else n for axis, n in enumerate(x.lengths)], layout[:1], x.batch)
        y = y.through(Scale(float(count))) if how == "sum" else y
    return y if keep else y.reshaped([x.shape[axis] for axis in rest])


def _reduce(call: Call) -> Flow:
    before, how, after = _REDUCTIONS[call.operator]
    x = call.flow().through(before) if before else call.flow()
    y = reduced(x, geometry.reduced_axes(call), how, keep=bool(call.get("keepdims", 1)))
    return y.through(after) if after else y


def over_axes(x: Flow, axes: Iterable[int], make: Callable[[int], Layer]) -> Flow:
    """After a layer that works along one axis, which is given to `make`. Several axes are taken as one."""
    together = [x.own_axis(axis) for axis in axes]
    long = [axis for axis in together if x.shape[axis] > 1] or together[:1]
    if len(long) == 1:
        tap, layout, at = x.along(long[0])
        return x.after(add(make(at), tap), layout)
    layout = [[axis for axis in range(x.ndim) if axis not in together], together]
    return Flow.over(add(make(1), x.laid_out(layout)), x.lengths, layout, x.batch)


def _softmax(call: Call) -> Flow:
    x = call.flow()
    axis = geometry.axis_in(call.get("axis", -1 if call.opset >= 13 else 1), x.ndim)
    axes = [axis] if call.opset >= 13 else range(axis, x.ndim)
    return over_axes(x, axes, Softmax if call.operator == "Softmax" else LogSoftmax)


def standardised(x: Flow, axes: Iterable[int], epsilon: float) -> Flow:
    """To mean 0 and variance 1 over the axes. A scale and an offset that follow join the layer when it is tidied."""
    together = [x.own_axis(axis) for axis in axes]
    long = [axis for axis in together if x.shape[axis] > 1] or together[:1]
    rest = [axis for axis in range(x.ndim) if axis not in long]
    layout = x.layout(long[:2])
    over: Literal["last-axis", "channels", "sample"] = "last-axis"
    if len(long) > 1 and all(x.lengths[axis] == 1 for axis in rest):
        over = "sample"
    elif layout[0] == long and len(layout) > 1:
        over = "channels"
    elif layout[-1] != long:
        layout = [rest, long]
    tap = add(LayerNorm(False, max(epsilon, _LEAST_EPSILON), over), x.laid_out(layout))
    return Flow.over(tap, x.lengths, layout, x.batch)


def _layer_norm(call: Call) -> Flow:
    x = call.flow()
    require(not any(call.wanted[1:]), "Its mean or its spread is used, and a layer gives neither.")
    y = standardised(x, range(geometry.axis_in(call.get("axis", -1), x.ndim), x.ndim), call.setting("epsilon", 1e-5))
    return scaled(y, call.allowance, call.constant(1), call.optional(2, "biases"))


def _by_channel(x: Flow, numbers: Array) -> Array:
    return numbers.reshape(-1, *[1] * (x.ndim - 2))


def _group_norm(call: Call) -> Flow:
    x = call.flow()
    channels, groups = x.shape[1], call.get("num_groups", x.shape[1])
    require_fit(groups > 0 and channels % groups == 0)
    grouped = x.reshaped((x.shape[0], groups, math.prod(x.shape[1:]) // groups))
    y = standardised(grouped, [2], call.setting("epsilon", 1e-5)).reshaped(x.shape)
    scale, offset = (call.constant(index) for index in (1, 2))
    # PyTorch writes the first half of a group norm as a plain instance norm.
    if call.operator == "InstanceNormalization" and (scale == 1).all() and not offset.any():
        return y
    return scaled(y, call.allowance, *(_by_channel(x, each.repeat(channels // len(each))) for each in (scale, offset)))


def _channels_first(x: Flow) -> list[list[int]]:
    x.require_batch_at(0)
    layout = x.layout([1])
    rest = [[axis] for axis in range(2, x.ndim)]
    return layout if layout[0] == [1] else [[1], *(rest if len(rest) < 3 else [list(range(2, x.ndim))])]


def _batch_norm(call: Call) -> Flow:
    x = call.flow()
    is_training = call.get("training_mode") or any(call.wanted[1:]) or (call.opset < 7 and not call.get("is_test"))
    require(not is_training, "It was exported in training mode. Export the model again after model.eval().")
    names = ("weight", "bias", "running_mean", "running_var")
    weights = {name: call.constant(index) for index, name in enumerate(names, 1)}
    momentum = min(max(round(1 - call.setting("momentum", 0.9), 6), 0), 1)
    layer, layout = BatchNorm(True, max(call.setting("epsilon", 1e-5), _LEAST_EPSILON), momentum), _channels_first(x)
    return x.after(add(layer, x.laid_out(layout), **weights), layout)


def _local_response(call: Call) -> Flow:
    x, size = call.flow(), call.get("size")
    require(size % 2, "Its size is even, and it then takes other neighbours than the layer does.")
    layer = LocalResponseNorm(size, call.setting("alpha", 1e-4), call.setting("beta", 0.75), call.setting("bias", 1))
    layout = _channels_first(x)
    return x.after(add(layer, x.laid_out(layout)), layout)


def _unit_length(call: Call) -> Flow:
    require(call.get("p", 2) == 2, "It divides by the sum of the values, and a layer by their length.")
    return over_axes(call.flow(), [call.get("axis", -1)], lambda axis: L2Norm(axis=axis, epsilon=_LEAST_EPSILON))


def _rms_norm(call: Call) -> Flow:
    x = call.flow()
    axes = range(geometry.axis_in(call.get("axis", -1), x.ndim), x.ndim)
    power = reduced(x.through(Power()), axes, "mean", keep=True).through(Scale(1.0, call.setting("epsilon", 1e-5)))
    return scaled(merged_flows(Multiply, x, power.through(Power(-0.5))), call.allowance, call.constant(1))


_REDUCTIONS: dict[str, tuple[Layer | None, Literal["mean", "sum", "max"], Layer | None]] = {
    "ReduceMean": (None, "mean", None),
    "GlobalAveragePool": (None, "mean", None),
    "GlobalMaxPool": (None, "max", None),
    "ReduceSum": (None, "sum", None),
    "ReduceMax": (None, "max", None),
    "ReduceMin": (Scale(-1.0), "max", Scale(-1.0)),
    "ReduceSumSquare": (Power(), "sum", None),
    "ReduceL1": (LeakyReLU(-1.0), "sum", None),
    "ReduceL2": (Power(), "sum", Power(0.5)),
}

REDUCTIONS: dict[str, Handler] = {
    **dict.fromkeys(_REDUCTIONS, _reduce),
    "Softmax": _softmax,
    "LogSoftmax": _softmax,
    "LayerNormalization": _layer_norm,
    "InstanceNormalization": _group_norm,
    "GroupNormalization": _group_norm,
    "BatchNormalization": _batch_norm,
    "LRN": _local_response,
    "LpNormalization": _unit_length,
    "RMSNormalization": _rms_norm,
}
