"""Multiplying by constants and adding them, with the smallest layer that can."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.calls import Allowance, tidy_number
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.refusals import require_fit
from layerloom.core.formats.onnx_in.steps import add
from layerloom.core.formats.onnx_in.strides import merged, runs_of
from layerloom.core.layers.arithmetic import Affine, Scale


def scaled(
    x: Flow, allowance: Allowance, scale: Array | None = None, offset: Array | None = None, *, trainable: bool = True
) -> Flow:
    """x · scale + offset, where both broadcast to x."""
    factors, offsets = (
        _aligned(x, each) for each in (1.0 if scale is None else scale, 0.0 if offset is None else offset)
    )
    if factors.size == offsets.size == 1:
        layer = Scale(tidy_number(factors.item()), tidy_number(offsets.item()))
        return x if layer == Scale() else x.through(layer)
    varied = [axis for axis in range(x.ndim) if factors.shape[axis] * offsets.shape[axis] > 1]
    if len(varied) == 1 and not _holding(x, varied):
        # Else each channel's one number would become many, which training would pull apart.
        x = x.after(*x.along(varied[0])[:2])
    axes = _holding(x, varied)
    allowance.take((2, x.tap.shape[axes[0]]) if axes else (2, *x.lengths))
    weight, bias = (
        x.as_stored(np.broadcast_to(np.asarray(each, np.float32), x.lengths)) for each in (factors, offsets)
    )
    if axes:
        line = tuple(slice(None) if axis == axes[0] else 0 for axis in range(weight.ndim))
        weight, bias = weight[line].copy(), bias[line].copy()
    affine = Affine(axes[0] if axes else "all", offset is not None, trainable=trainable)
    return Flow(add(affine, x.tap, weight=weight, bias=None if offset is None else bias), x.axes, x.batch)


def _holding(x: Flow, varied: list[int]) -> list[int]:
    """The tap's axis that is made of just these ONNX axes, if there is one."""
    runs = [run for axis in varied for run in x.axes[axis]]
    return [
        axis
        for axis, own in enumerate(runs_of(x.tap.shape))
        if merged(sorted(runs, key=lambda run: -run.stride)) == (own,)
    ]


def _aligned(x: Flow, constant: Array | float) -> Array:
    array = np.asarray(constant)
    require_fit(array.ndim <= x.ndim and np.broadcast_shapes(array.shape, x.shape) == x.shape)
    return x.per_sample(array.reshape((1,) * (x.ndim - array.ndim) + array.shape))
