"""Convolutions and pools in ONNX's operators."""

from typing import Any

import numpy as np

from layerloom.core.formats.exporting.windows import rounds_up, spare
from layerloom.core.formats.onnx_out.draft import Draft, Tensor
from layerloom.core.program.operations.pooling import AveragePool, MaxPool, Spread, Unpool
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.window import Window


def _geometry(window: Window) -> dict[str, Any]:
    found = {"kernel_shape": window.size, "strides": window.stride, "pads": window.before + window.after}
    return found | ({"dilations": window.dilation} if max(window.dilation) > 1 else {})


def _transposed(op: Convolve | Spread) -> dict[str, Any]:
    extra = spare(op.window, op.x.shape[1:], op.y.shape[1:])
    return _geometry(op.window) | ({"output_padding": extra} if any(extra) else {})


def convolve(draft: Draft, op: Convolve, x: Tensor) -> Tensor:
    operator, geometry = ("ConvTranspose", _transposed(op)) if op.transposed else ("Conv", _geometry(op.window))
    return draft.add(operator, x, draft.weight(op.weight), draft.optional(op.bias), group=op.groups, **geometry)


def max_pool(draft: Draft, op: MaxPool, x: Tensor) -> list[Tensor]:
    geometry = _geometry(op.window)
    if rounds_up(op.window, op.x.shape[1:]):
        geometry |= {"pads": op.window.before * 2, "ceil_mode": 1}
    return draft.add_several(len(op.outputs), "MaxPool", x, **geometry)


def average_pool(draft: Draft, op: AveragePool, x: Tensor) -> Tensor:
    window, channels = op.window, op.x.shape[0]
    within = all(max(pads) < size for size, *pads in zip(window.size, window.before, window.after, strict=True))
    if within and max(window.dilation) == 1:
        return draft.add("AveragePool", x, count_include_pad=1, **_geometry(window))
    shares = draft.constant(np.full((channels, 1, *window.size), 1 / window.taps), "shares")
    return draft.add("Conv", x, shares, group=channels, **_geometry(window))


def spread(draft: Draft, op: Spread, x: Tensor) -> Tensor:
    ones = draft.constant(np.ones((op.x.shape[0], 1, *op.window.size)), "ones")
    return draft.add("ConvTranspose", x, ones, group=op.x.shape[0], **_transposed(op))


def unpool(draft: Draft, op: Unpool, x: Tensor, places: Tensor) -> Tensor:
    # Runtimes disagree on `output_shape`. The window sets nothing but the size, so it takes in what the pool left over.
    extra = spare(op.window, op.x.shape[1:], op.y.shape[1:])
    size = tuple(length + more for length, more in zip(op.window.size, extra, strict=True))
    return draft.add("MaxUnpool", x, places, **_geometry(op.window) | {"kernel_shape": size})
