"""Making a wire carry the shape that is wanted at its end."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending.edits import Idea, branch, changed, insertion, setting, units
from layerloom.core.graph.parts import Wire
from layerloom.core.layers.base import Layer
from layerloom.core.layers.convolution import Conv1d, Conv2d, Convolution, Filters
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.enlarging import Upsample
from layerloom.core.layers.recurrent import Recurrent
from layerloom.core.layers.shapes import Flatten, Permute, Reshape, ZeroPad

# Its kind, its title, and its layers, which are made late since their settings may be refused.
Adapter: TypeAlias = tuple[str, str, Callable[[], Sequence[Layer]]]

_MOST_NEW_WEIGHTS = 50_000_000


def size(lengths: Sequence[int]) -> Any:
    """As a `Size` setting takes it."""
    return lengths[0] if len(set(lengths)) == 1 else tuple(lengths)


def adapting(graph: Graph, wire: Wire, have: Shape, want: Shape, *, is_certain: bool = False) -> Iterator[Idea]:
    """Layers to put on the wire."""
    for kind, title, layers in adapters(have, want):
        yield insertion(
            graph, wire, kind, f"{title} after “{graph.node(wire.source).name}”", layers, is_certain=is_certain
        )


def adapters(have: Shape, want: Shape) -> Iterator[Adapter]:
    count = math.prod(want)
    if math.prod(have) == count:
        if len(want) == 1:
            yield "flatten", "Insert a flatten", lambda: [Flatten()]
            return
        if len(want) == 2 and have == want[::-1]:
            yield "swap-axes", "Swap the axes", lambda: [Permute((1, 0))]
            return
        if len(have) != len(want):
            yield "reshape", f"Reshape to {format_shape(want)}", lambda: [Reshape(want)]
            return
    if len(have) == len(want) == 2 and have[0] == want[0]:
        yield "dense", f"Match the {want[1]} features with a dense layer", lambda: [Dense(want[1], last_axis=True)]
    if len(have) == len(want) in (2, 3):
        yield _spatial(have, want)
    elif len(want) == 1:
        yield "dense", f"Add a dense layer of {units(count)}", lambda: [Dense(count)]
    elif math.prod(have) * count <= _MOST_NEW_WEIGHTS:
        yield "dense", f"Make {format_shape(want)} with a dense layer", lambda: [Dense(count), Reshape(want)]


def _spatial(have: Shape, want: Shape) -> Adapter:
    axes = list(zip(have[1:], want[1:], strict=True))
    convolution = Conv2d if len(axes) == 2 else Conv1d
    one, goal = "1×1" if len(axes) == 2 else "1-wide", format_shape(want[1:])
    mixing = [] if have[0] == want[0] else [want[0]]
    also = " and match the channels" if mixing else ""

    def then_mix(first: Callable[[], Layer]) -> Callable[[], list[Layer]]:
        return lambda: [first(), *(convolution(channels, 1) for channels in mixing)]

    if have[1:] == want[1:]:
        return "match-channels", f"Match the channels with a {one} convolution", lambda: [convolution(want[0], 1)]
    strides = [math.ceil(old / new) for old, new in axes]
    if all(math.ceil(old / stride) == new for (old, new), stride in zip(axes, strides, strict=True)):
        title = f"Match the shape with a {one} convolution of stride {format_shape(tuple(dict.fromkeys(strides)))}"
        return "match-stride", title, lambda: [convolution(want[0], 1, size(strides))]
    if all(new % old == 0 for old, new in axes):
        return "upsample", f"Upsample to {goal}{also}", then_mix(lambda: Upsample(size([n // o for o, n in axes])))
    margins = [math.ceil(max(new - old, 0) / 2) for old, new in axes]
    steps = [max(old // new, 1) for old, new in axes]  # without them, halving would take a kernel of half the input
    kernel = [old + 2 * edge - (new - 1) * step for (old, new), edge, step in zip(axes, margins, steps, strict=True)]
    if {*kernel, *steps} == {1}:
        return "pad", f"Pad to {goal}{also}", then_mix(lambda: ZeroPad(size(margins)))
    title = f"Match the shape with a {format_shape(tuple(kernel))} convolution"
    if max(steps) > 1:
        title += f" of stride {format_shape(tuple(dict.fromkeys(steps)))}"
    return "match-size", title, lambda: [convolution(want[0], size(kernel), size(steps), padding=size(margins))]


def keeping_size(graph: Graph, wire: Wire, *, is_certain: bool = False) -> Iterator[Idea]:
    """Padding for the convolutions that shrink what the wire carries."""
    nodes = [
        node
        for node in branch(graph, wire)
        if isinstance(node.layer, Convolution) and node.layer.padding != "same" and node.layer.kernel != 1
    ]

    def make() -> Graph:
        result = graph
        for node in nodes:
            result = changed(result, node, padding="same")
        return result

    if 0 < len(nodes) <= 8:
        which = (
            " and ".join(f"“{node.name}”" for node in nodes[::-1]) if len(nodes) < 3 else f"{len(nodes)} convolutions"
        )
        yield Idea("keep-size", f"Pad {which} to keep the size", make, is_certain=is_certain)


def resizing(graph: Graph, wire: Wire, have: Shape, want: Shape) -> Iterator[Idea]:
    """Another size for the layer that decides what the wire carries."""
    for node in branch(graph, wire):
        layer, name = node.layer, f"“{node.name}”"
        if isinstance(layer, Dense | Recurrent):
            by_row = len(have) == len(want) > 1 and have[:-1] == want[:-1]
            count = want[-1] if by_row else math.prod(want)
            yield setting(graph, node, "set-size", f"Set {name} to {units(count)}", units=count)
        elif isinstance(layer, Filters) and have[0] != want[0]:
            plural = "s" * (want[0] > 1)
            yield setting(graph, node, "set-size", f"Set {name} to {want[0]:,} channel{plural}", channels=want[0])
        elif isinstance(layer, Reshape) and math.prod(have) == math.prod(want):
            yield setting(graph, node, "reshape", f"Set {name} to {format_shape(want)}", shape=want)
        if isinstance(layer, Dense | Recurrent | Filters):
            return
