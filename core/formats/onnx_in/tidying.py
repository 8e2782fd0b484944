"""Joining the steps that a person would draw as one layer."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in.attention import self_attention
from layerloom.core.formats.onnx_in.calls import tidy_number
from layerloom.core.formats.onnx_in.refusals import NODE_FAULTS
from layerloom.core.formats.onnx_in.steps import Step, Tap, add, steps_behind
from layerloom.core.layers.arithmetic import Affine, Scale
from layerloom.core.layers.attention import PositionEmbedding
from layerloom.core.layers.convolution import Filters
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.enlarging import Upsample
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.normalisation import BatchNorm, LayerNorm
from layerloom.core.layers.recurrent import Recurrent
from layerloom.core.layers.shapes import Crop, Flatten, Reshape


def tidy(ends: Sequence[Step]) -> None:
    """The ends stay, with other sources."""
    while _rewrite(ends, _joined):
        pass
    _rewrite(ends, lambda step, alone: self_attention(step))
    learned: set[Step] = set()
    for step in steps_behind(ends):
        is_early = not any(tap.step in learned for tap in step.sources)
        if isinstance(step.layer, Affine):
            _settle_affine(step, step.layer, is_early)
        if not is_early or (step.weights and not step.layer.frozen):
            learned.add(step)


def _settle_affine(step: Step, layer: Affine, is_early: bool) -> None:
    """Before all that is learned, a scale for each channel is preprocessing, which training should leave alone."""
    only_shifts = layer.bias and (step.weights["weight"] == 1).all()
    if layer.axis == "all" and only_shifts and len(step.values[0].shape) == 2:
        step.layer, step.weights = PositionEmbedding(trainable=layer.trainable), {"weight": step.weights["bias"]}
    elif is_early:
        step.layer = layer.replace(trainable=False)


def _rewrite(ends: Sequence[Step], rule: Callable[[Step, bool], Tap | None]) -> bool:
    """The rule hears whether the step is the only one that its first source feeds."""
    steps = steps_behind(ends)
    uses = Counter(tap.step for step in steps for tap in step.sources)
    replaced: dict[Step, Tap] = {}
    for step in steps:
        step.sources = [replaced.get(tap.step, tap) for tap in step.sources]
        if step.sources and len(step.values) == 1:
            try:
                new = rule(step, uses[step.sources[0].step] == 1)
            except NODE_FAULTS:  # joined, the numbers would be out of range
                continue
            if new:
                replaced[step] = new
                uses[new.step] += uses[step]
                uses.update(tap.step for tap in new.step.sources)
                new.step.scope = step.scope if new.step.scope is None else new.step.scope
    return bool(replaced)


def _joined(step: Step, alone: bool) -> Tap | None:
    layer, source = step.layer, step.sources[0]
    before, shape = source.step, step.values[0].shape
    follows_reshape = isinstance(before.layer, Reshape | Flatten)
    if layer == Scale() or (isinstance(layer, Reshape | Flatten) and shape == source.shape):
        return source
    if follows_reshape and (isinstance(layer, Reshape | Flatten) or (isinstance(layer, Dense) and len(shape) == 1)):
        return add(layer.replace(last_axis=False) if step.weights else layer, *before.sources, **step.weights)
    if isinstance(layer, Concat) and len(shape) > 1 and max(shape[: layer.axis], default=1) == 1:
        rows = [tap.step.sources[0] for tap in step.sources if isinstance(tap.step.layer, Reshape)]
        if [len(row.shape) for row in rows] == [1] * layer.inputs:
            return add(Reshape(shape), _like(step, add(Concat(layer.inputs), *rows)))
    if alone and isinstance(layer, Upsample) and isinstance(before.layer, Upsample) and len(shape) == 3:
        narrow = before.sources[0]
        return add(Upsample((shape[1] // narrow.shape[1], shape[2] // narrow.shape[2])), narrow)
    cell = before.layer
    if alone and isinstance(cell, Recurrent) and cell.output == "sequence" and layer == _last_step(cell, source):
        last = add(cell.replace(output="last-step"), *before.sources, **before.weights)
        return add(Reshape(shape), _like(before, last))
    joined = _scaling_joined(step, before) if alone and isinstance(layer, Scale | Affine) else None
    return _like(before, joined) if joined else None


def _last_step(cell: Recurrent, states: Tap) -> Crop:
    return Crop(0 if cell.backwards else states.shape[0] - 1)


def _like(step: Step, tap: Tap) -> Tap:
    tap.step.scope = step.scope
    return tap


def _line(step: Step) -> tuple[Array, Array, int | str | None]:
    """A scaling's scale and offset, ready to broadcast, and the axis that they vary along."""
    layer, shape = step.layer, step.values[0].shape
    if isinstance(layer, Scale):
        return np.array(layer.scale), np.array(layer.offset), None
    assert isinstance(layer, Affine)
    along = shape if layer.axis == "all" else (-1, *[1] * (len(shape) - 1 - layer.axis))
    scale = step.weights["weight"].reshape(along)
    return scale, step.weights.get("bias", np.zeros_like(scale)).reshape(along), layer.axis


def _scaling_joined(step: Step, before: Step) -> Tap | None:
    (scale, offset, axis), layer, shape, weights = _line(step), before.layer, step.values[0].shape, before.weights
    if isinstance(layer, Scale | Affine):
        return _composed(before, step)
    if step.layer.frozen or layer.frozen:
        return None
    if isinstance(layer, Dense | Filters):
        own = len(shape) - 1 if isinstance(layer, Dense) else 0
        if (scale == 1).all() and (axis == own or (axis is None and shape[own] == 1)):
            bias = weights.get("bias", 0) + offset.ravel()
            return add(layer.replace(bias=True), *before.sources, weight=weights["weight"], bias=bias)
    if isinstance(layer, BatchNorm | LayerNorm):
        over = layer.over if isinstance(layer, LayerNorm) else "channels"
        if over == "sample" and axis is not None:
            scale, offset = np.broadcast_to(scale, shape), np.broadcast_to(offset, shape)
        elif axis == (0 if over == "channels" else len(shape) - 1):
            scale, offset = scale.ravel(), offset.ravel()
        else:
            return None
        own_line = {"weight": weights.get("weight", 1) * scale, "bias": weights.get("bias", 0) * scale + offset}
        return add(layer.replace(affine=True), *before.sources, **weights | own_line)
    return None


def _composed(first: Step, second: Step) -> Tap | None:
    (a, b, _), (c, d, _) = _line(first), _line(second)
    scale, offset = np.broadcast_arrays(a * c, b * c + d)
    affines = [step.layer for step in (first, second) if isinstance(step.layer, Affine)]
    if not affines:
        return add(Scale(tidy_number(scale.item()), tidy_number(offset.item())), *first.sources)
    if len({(each.axis, each.trainable) for each in affines}) > 1:
        return None
    layer = replace(affines[0], bias=any(each.bias for each in affines) or bool(offset.any()))
    if layer.axis != "all":
        scale, offset = scale.ravel(), offset.ravel()
    return add(layer, *first.sources, weight=scale, bias=offset if layer.bias else None)
