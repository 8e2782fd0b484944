"""Ideas for a layer that can't take what arrives."""

import math
from collections.abc import Iterator

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending import detection, ends, windows
from layerloom.core.graph.mending.adapting import adapting, keeping_size, resizing
from layerloom.core.graph.mending.edits import Idea, inserted, insertion, removal, setting
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.attention import SelfAttention
from layerloom.core.layers.base import Layer
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Output
from layerloom.core.layers.enlarging import MaxUnpool, Upsample
from layerloom.core.layers.merges import Concat, Merge
from layerloom.core.layers.pooling import GlobalPool
from layerloom.core.layers.recurrent import Recurrent
from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.layers.shapes import Flatten, Permute, Reshape, Slice, ZeroPad
from layerloom.core.layers.sliding import Sliding
from layerloom.core.program.builder import with_length
from layerloom.core.wording import counted


def for_mismatch(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, wire = analysis.graph, problem.wire
    assert wire is not None
    node, shapes = graph.node(wire.target), analysis.arriving(wire.target)
    assert shapes is not None
    layer, shape = node.layer, shapes[wire.target_port]
    axis = layer.settings().get("axis")
    if isinstance(layer, Output):
        yield from ends.for_scores(analysis, node, wire, shape)
        return
    if isinstance(axis, int) and not -len(shapes[0]) <= axis < len(shapes[0]):
        for other in dict.fromkeys([len(shapes[0]) - 1, 0]):
            yield setting(graph, node, "axis", f"Work along axis {other}", is_certain=True, axis=other)
    elif layer.family == "Detection" and layer.kind in built_in_kinds():
        yield from detection.for_mismatch(analysis, node, wire, shapes)
    elif isinstance(layer, Merge):
        yield from _for_merge(analysis, node, wire, shapes)
    elif isinstance(layer, MaxUnpool):
        yield from resizing(graph, wire, shape, shapes[1])
        yield from keeping_size(graph, wire)
        yield from adapting(graph, wire, shape, shapes[1])
    elif isinstance(layer, Sliding):
        yield from windows.for_sliding(graph, node, wire, shape)
    elif isinstance(layer, GlobalPool | Upsample | ZeroPad):
        yield from windows.for_spatial(graph, node, wire, shape)
    elif isinstance(layer, Recurrent | SelfAttention):
        yield from _for_sequence(graph, node, wire, shape)
    elif isinstance(layer, Reshape | Permute | Slice):
        yield from _for_rearranging(graph, node, shape)
    if layer.kind not in built_in_kinds():
        yield from _for_any(graph, wire, shape)
    yield removal(graph, node)


def _for_merge(analysis: Analysis, node: Node, wire: Wire, shapes: list[Shape]) -> Iterator[Idea]:
    graph, layer = analysis.graph, node.layer
    wires = graph.wires_into(node.id)
    # A skip is shorter than the branch that it goes round, and is the one to adapt.
    early, late = sorted([wires[0], wire], key=lambda each: graph.wiring.depths[each.source])

    def wanted(port: int, like: Shape) -> Shape:
        have = shapes[port]
        if isinstance(layer, Concat) and len(have) == len(like) > max(layer.axis, -layer.axis - 1):
            return with_length(like, layer.axis % len(like), have[layer.axis])
        return like

    pairs = [(early, shapes[late.target_port]), (late, shapes[early.target_port])]
    for own, _ in pairs[::-1]:
        yield from keeping_size(graph, own, is_certain=own is late)
    for own, like in pairs:
        have, want = shapes[own.target_port], wanted(own.target_port, like)
        if isinstance(layer, Concat) and len(have) != len(like):
            break
        yield from adapting(graph, own, have, want, is_certain=len(wires) > 2)
        yield from resizing(graph, own, have, want)
    if isinstance(layer, Concat):
        for axis in range(len(shapes[0])):
            if len({(len(shape), with_length(shape, axis, 1)) for shape in shapes}) == 1:
                yield setting(graph, node, "axis", f"Join along axis {axis}", axis=axis)

        def flattened() -> Graph:
            result = graph.replace_layer(node.id, layer.replace(axis=0))
            for feed in wires:
                if len(shapes[feed.target_port]) > 1:
                    result = inserted(result, feed, [Flatten()])
            return result

        yield Idea("flatten", "Flatten each branch", flattened)


def _for_sequence(graph: Graph, node: Node, wire: Wire, shape: Shape) -> Iterator[Idea]:
    layer = node.layer

    def reading(kind: str, title: str, *layers: Layer) -> Idea:
        return insertion(graph, wire, kind, title, lambda: layers, is_certain=True)

    if len(shape) == 1:
        yield from windows.unflattening(graph, wire)
        yield reading("reshape", f"Read the row as {shape[0]:,} steps of 1 feature", Reshape((-1, 1)))
    elif len(shape) > 2:
        if shape[0] == 1:
            yield reading("reshape", "Read each row of the picture as a step", Reshape((-1, shape[-1])))
        title = "Read each pixel as a step, and its channels as features"
        yield reading("swap-axes", title, Reshape((shape[0], -1)), Permute((1, 0)))
    elif isinstance(layer, SelfAttention):
        steps, features = shape
        heads = max(each for each in range(1, layer.heads) if features % each == 0)
        wider = features + -features % layer.heads
        yield setting(graph, node, "heads", f"Use {counted(heads, 'head')}", heads=heads)
        title = f"Widen to {wider:,} features with a dense layer"
        yield insertion(graph, wire, "dense", title, lambda: [Dense(wider, last_axis=True)])
        if steps % layer.heads == 0:
            yield reading("swap-axes", f"Swap the axes, to {features:,} steps of {steps:,} features", Permute((1, 0)))


def _for_rearranging(graph: Graph, node: Node, shape: Shape) -> Iterator[Idea]:
    layer, count = node.layer, math.prod(shape)
    if isinstance(layer, Reshape):
        asked = tuple(abs(length) for length in layer.shape)
        rests = [math.prod(asked) // length for length in asked]
        options = [with_length(asked, axis, count // rest) for axis, rest in enumerate(rests) if count % rest == 0]
        for new in [*options[:2], windows.as_form(shape, len(asked) - 1)]:
            yield setting(graph, node, "reshape", f"Reshape to {format_shape(new)}", shape=new)
    elif isinstance(layer, Permute) and len(shape) > 1:
        order = (*range(len(shape) - 2), len(shape) - 1, len(shape) - 2)
        yield setting(graph, node, "swap-axes", "Swap the last two axes", order=order)
    elif isinstance(layer, Slice):
        longest = shape.index(max(shape))
        yield setting(graph, node, "axis", f"Cut along axis {longest}", axis=longest)
        if not any(wire.source_port >= shape[layer.axis] for wire in graph.wires_out_of(node.id)):
            yield setting(graph, node, "parts", f"Cut into {shape[layer.axis]} parts", parts=shape[layer.axis])


def _for_any(graph: Graph, wire: Wire, shape: Shape) -> Iterator[Idea]:
    """Of a layer from another package nothing is known, so the usual forms are tried."""
    forms = [windows.as_form(shape, axes) for axes in range(3) if axes + 1 != len(shape)]
    for want in [*forms, *([shape[::-1]] if len(shape) == 2 else [])]:
        yield from adapting(graph, wire, shape, want)
