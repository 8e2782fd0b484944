"""Resize and Upsample. Repeating values is a layer of its own, and any other blend a frozen dense layer."""

import math
from collections.abc import Callable

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.formats.onnx_in import geometry
from layerloom.core.formats.onnx_in.calls import Call, Handler
from layerloom.core.formats.onnx_in.cutting import mixed, repeated
from layerloom.core.formats.onnx_in.flow import Flow
from layerloom.core.formats.onnx_in.refusals import require, require_fit

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda places: np.ceil(places - 0.5),
    "round_prefer_ceil": lambda places: np.floor(places + 0.5),
}


def _resize(call: Call) -> Flow:
    x, mode = call.flow(), call.get("mode", "nearest")
    require(mode in ("nearest", "linear", "bilinear"), f"It blends by the rule “{mode}”, and layers only linearly.")
    require(not call.get("antialias"), "It antialiases, which no layer does.")
    require(call.get("keep_aspect_ratio_policy", "stretch") == "stretch", "It chooses its own size.")
    times = [1] * x.ndim
    for axis, (count, scale) in _sizes(call, x).items():
        length = x.shape[axis]
        if count == length and scale == 1:
            continue
        require_fit(count > 0)
        call.allowance.take((4, count, length))
        places = _sources(call, length, count, scale)
        if mode == "nearest":
            older = "floor" if scale >= 1 else "ceil"
            places = _ROUNDINGS[call.get("nearest_mode", "round_prefer_floor") if call.opset > 10 else older](places)
        places = np.clip(places, 0, length - 1)
        if count % length == 0 and np.array_equal(places, np.arange(count) // (count // length)):
            times[axis] = count // length
        else:
            x = mixed(x, x.own_axis(axis), np.maximum(1 - abs(places[:, None] - np.arange(length)), 0))
    return repeated(x, times)


def _sizes(call: Call, x: Flow) -> dict[int, tuple[int, float]]:
    """The new length of each axis, and the scale that its places are worked out with."""
    axes = [geometry.axis_in(axis, x.ndim) for axis in call.get("axes") or range(x.ndim)]
    if sizes := call.integers("sizes", 3):
        return {axis: (size, size / x.shape[axis]) for axis, size in zip(axes, sizes, strict=True)}
    scales = call.get("scales") or call.constant(2 if call.opset > 10 else 1, "scales").tolist()
    # The product is taken in float32, as runtimes do: there, 10 · 0.7 is 7.
    lengths = [
        math.floor(np.float32(x.shape[axis]) * np.float32(scale)) for axis, scale in zip(axes, scales, strict=True)
    ]
    return dict(zip(axes, zip(lengths, scales, strict=True), strict=True))


def _sources(call: Call, length: int, count: int, scale: float) -> Array:
    """For each new place, where it lies among the old ones."""
    rule = call.get("coordinate_transformation_mode", "half_pixel") if call.opset > 10 else "asymmetric"
    new = np.arange(count, dtype=np.float32)
    centred = (new + np.float32(0.5)) / np.float32(scale)
    rules: dict[str, Array] = {
        "asymmetric": new / np.float32(scale),
        "half_pixel": centred - 0.5,
        "pytorch_half_pixel": centred - 0.5 if count > 1 else new,
        "tf_half_pixel_for_nn": centred,
        "align_corners": new * (length - 1) / max(count - 1, 1),
    }
    require(rule in rules, f"It places its pixels by the rule “{rule}”, which no layer does.")
    # The standard's own examples and the runtimes disagree on this case.
    require(
        rule != "align_corners" or math.isclose(count, length * scale, rel_tol=1e-6), "Its scale gives no whole size."
    )
    return rules[rule]


RESIZING: dict[str, Handler] = dict.fromkeys(("Resize", "Upsample"), _resize)
