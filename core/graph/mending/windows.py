"""Ideas for layers that need an image or a signal, and a window that fits it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending.adapting import keeping_size, size
from layerloom.core.graph.mending.edits import Idea, branch, insertion, removal, setting
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.base import SHAPE_KEEPING
from layerloom.core.layers.convolution import Convolution, Filters, Transposed
from layerloom.core.layers.pooling import GlobalPool, Pool
from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.layers.shapes import Flatten, Permute, Reshape
from layerloom.core.layers.sliding import Sliding
from layerloom.core.wording import counted


def as_form(shape: Shape, axes: int) -> Shape:
    """The same values as channels and so many more axes. A row becomes the squarest picture that it can."""
    count = math.prod(shape)
    if axes == 0:
        return (count,)
    if len(shape) == 1 and axes == 2:
        for channels in (1, 3, 2, 4, 8, 16, 32, 64, 128):
            side = math.isqrt(count // channels)
            if channels * side * side == count:
                return channels, side, side
        height = max(each for each in range(1, min(math.isqrt(count), 4096) + 1) if count % each == 0)
        return 1, height, count // height
    if len(shape) <= axes + 1:
        return (1,) * (axes + 1 - len(shape)) + shape
    if shape[0] == 1:
        return as_form(shape[1:], axes)
    return (*shape[:axes], math.prod(shape[axes:]))


def unflattening(graph: Graph, wire: Wire) -> Iterator[Idea]:
    for node in branch(graph, wire):
        if isinstance(node.layer, Flatten | GlobalPool):
            yield replace(removal(graph, node, last_resort=False), kind="unflatten", is_certain=True)
        if node.layer.family not in SHAPE_KEEPING:
            return


def _reshaping(graph: Graph, wire: Wire, shape: Shape, axes: int) -> Iterator[Idea]:
    if len(shape) == 1:
        yield from unflattening(graph, wire)
    want = as_form(shape, axes)
    yield insertion(
        graph, wire, "reshape", f"Reshape to {format_shape(want)} first", lambda: [Reshape(want)], is_certain=True
    )


def for_spatial(graph: Graph, node: Node, wire: Wire, shape: Shape) -> Iterator[Idea]:
    """For the layers that take both images and signals."""
    for name, value in node.layer.settings().items():
        if isinstance(value, tuple) and len(shape) == 2:
            yield setting(
                graph, node, "other-form", f"Use one {name} of {value[-1]}, for a signal", **{name: value[-1]}
            )
    yield from _reshaping(graph, wire, shape, 2)


def for_sliding(graph: Graph, node: Node, wire: Wire, shape: Shape) -> Iterator[Idea]:
    """Only the first fault gets ideas, in the order that the layers look for them."""
    layer = node.layer
    assert isinstance(layer, Sliding)
    if len(shape) != layer.axes + 1:
        if len(shape) in (2, 3):
            yield from _other_form(graph, node, len(shape) - 1)
        yield from _reshaping(graph, wire, shape, layer.axes)
    elif isinstance(layer, Pool):
        yield from _for_pool(graph, node, wire, shape)
    elif isinstance(layer, Filters):
        geometry = list(_for_filter_window(graph, node, wire, shape))
        yield from geometry or _for_channels(graph, node, shape[0])


def _other_form(graph: Graph, node: Node, axes: int) -> Iterator[Idea]:
    other = built_in_kinds().get(f"{node.layer.kind[:-2]}{axes}d")
    pairs = {field.name for field in node.layer.fields() if field.kind == "sizes"}
    settings = {
        name: value[-1] if name in pairs and isinstance(value, tuple) else value
        for name, value in node.layer.settings().items()
    }
    if other and node.layer.kind in built_in_kinds():
        title = f"Use the {axes}-D form of “{node.name}”"
        yield Idea("other-form", title, lambda: graph.replace_layer(node.id, other(**settings)), is_certain=True)


def _for_pool(graph: Graph, node: Node, wire: Wire, shape: Shape) -> Iterator[Idea]:
    layer = node.layer
    assert isinstance(layer, Pool)
    window, padding = layer.per_axis(layer.window), layer.per_axis(layer.padding)
    allowed = [min(pad, length // 2) for pad, length in zip(padding, window, strict=True)]
    if tuple(allowed) != padding:
        title = f"Lower the padding to {format_shape(tuple(dict.fromkeys(allowed)))}"
        yield setting(graph, node, "padding", title, is_certain=True, padding=size(allowed))
        return
    needed = [math.ceil(max(length - have, 0) / 2) for length, have in zip(window, shape[1:], strict=True)]
    smaller = tuple(min(pair) for pair in zip(window, shape[1:], strict=True))
    yield setting(graph, node, "pad", f"Pad “{node.name}” so that its window fits", padding=size(needed))
    yield from keeping_size(graph, wire)
    title = f"Shrink the window to {format_shape(smaller)}"
    yield setting(graph, node, "shrink-window", title, window=size(smaller), padding=0)
    yield from _swapping(graph, wire, shape)


def _for_filter_window(graph: Graph, node: Node, wire: Wire, shape: Shape) -> Iterator[Idea]:
    layer = node.layer
    assert isinstance(layer, Filters)
    if layer.padding == "same":
        return
    kernel, padding, gaps = layer.per_axis(layer.kernel), layer.per_axis(layer.padding), layer.per_axis(layer.dilation)
    extents = [gap * (taps - 1) + 1 for taps, gap in zip(kernel, gaps, strict=True)]
    if isinstance(layer, Transposed):
        strides, extras = layer.per_axis(layer.stride), layer.per_axis(layer.output_padding)
        lower = tuple(min(extra, stride - 1) for extra, stride in zip(extras, strides, strict=True))
        axes = zip(shape[1:], strides, extents, padding, extras, strict=True)
        if lower != extras:
            title = f"Lower the output padding to {format_shape(tuple(dict.fromkeys(lower)))}"
            yield setting(graph, node, "padding", title, is_certain=True, output_padding=size(lower))
        elif any((length - 1) * stride + extent + extra <= 2 * pad for length, stride, extent, pad, extra in axes):
            yield setting(graph, node, "padding", "Lower the padding to 0", is_certain=True, padding=0)
        return
    room = [length + 2 * pad for length, pad in zip(shape[1:], padding, strict=True)]
    if isinstance(layer, Convolution) and any(extent > length for extent, length in zip(extents, room, strict=True)):
        smaller = tuple(
            min(taps, (length - 1) // gap + 1) for taps, length, gap in zip(kernel, room, gaps, strict=True)
        )
        yield setting(graph, node, "pad", f"Pad “{node.name}” so that its filter fits", is_certain=True, padding="same")
        title = f"Shrink the filter to {format_shape(smaller)}"
        yield setting(graph, node, "shrink-window", title, is_certain=True, kernel=size(smaller))
        yield from keeping_size(graph, wire)
        yield from _swapping(graph, wire, shape)


def _swapping(graph: Graph, wire: Wire, shape: Shape) -> Iterator[Idea]:
    """A signal with more channels than length is likely to be steps×features."""
    if len(shape) == 2 and shape[0] > shape[1]:
        title = f"Swap the axes, to {shape[1]:,} channels of length {shape[0]:,}"
        yield insertion(graph, wire, "swap-axes", title, lambda: [Permute((1, 0))])


def _for_channels(graph: Graph, node: Node, arriving: int) -> Iterator[Idea]:
    layer = node.layer
    assert isinstance(layer, Filters)
    groups = arriving if layer.groups == "depthwise" else layer.groups
    if groups == 1:
        yield setting(graph, node, "table", "Connect every channel to every filter", table="all")
        return
    if arriving % groups == 0:
        channels = max(round(layer.channels / groups), 1) * groups
        yield setting(graph, node, "groups", f"Set “{node.name}” to {channels:,} channels", channels=channels)
    shared = math.gcd(arriving, layer.channels)
    fewer = max(each for each in range(1, min(groups, shared) + 1) if shared % each == 0)
    title = f"Use {counted(fewer, 'group')}"
    yield setting(graph, node, "groups", title, is_certain=True, groups=fewer)
