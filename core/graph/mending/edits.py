"""What ideas are made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.base import Layer


@dataclass(frozen=True)
class Fix:
    """`title` says what it does, as a button would. `graph` is the mended one; `kind` names the sort of mend."""

    title: str
    graph: Graph
    kind: str


@dataclass(frozen=True)
class Idea:
    """A fix that is yet to be made and tried. `make` may raise `LayerloomError`.

    One that `is_certain` mends a fault that is known to be there, so it is followed up if the layer has another.
    """

    kind: str
    title: str
    make: Callable[[], Graph]
    _: KW_ONLY
    is_certain: bool = False
    last_resort: bool = False


def setting(graph: Graph, node: Node, kind: str, title: str, *, is_certain: bool = False, **changes: Any) -> Idea:
    return Idea(kind, title, lambda: changed(graph, node, **changes), is_certain=is_certain)


def insertion(
    graph: Graph, wire: Wire, kind: str, title: str, layers: Callable[[], Sequence[Layer]], *, is_certain: bool = False
) -> Idea:
    return Idea(kind, title, lambda: inserted(graph, wire, layers()), is_certain=is_certain)


def removal(graph: Graph, node: Node, *, last_resort: bool = True) -> Idea:
    return Idea("remove", f"Remove “{node.name}”", lambda: bypassed(graph, node), last_resort=last_resort)


def changed(graph: Graph, node: Node, **changes: Any) -> Graph:
    return graph.replace_layer(node.id, node.layer.replace(**changes))


def extended(graph: Graph, source: tuple[str, int], layers: Sequence[Layer]) -> tuple[Graph, tuple[str, int]]:
    """With the layers in a row after an output port. Also the port that the row ends in."""
    for layer in layers:
        graph = graph.add(layer, source)
        source = graph.nodes[-1].id, 0
    return graph, source


def inserted(graph: Graph, wire: Wire, layers: Sequence[Layer]) -> Graph:
    graph, (key, port) = extended(graph, (wire.source, wire.source_port), layers)
    return rewired(graph, wire, key, port)


def rewired(graph: Graph, wire: Wire, source: str, port: int = 0) -> Graph:
    return graph.disconnect(wire).connect(source, wire.target, port, wire.target_port)


def bypassed(graph: Graph, node: Node) -> Graph:
    """Without the layer. What fed it first now feeds those that its first output fed."""
    rest = graph.remove(node.id)
    for feed in graph.wires_into(node.id)[:1]:
        for wire in graph.wires_out_of(node.id):
            healed = replace(wire, source=feed.source, source_port=feed.source_port)
            if wire.source_port == 0 and rest.wiring.judge(healed) is None:
                rest = rest.connect(healed.source, healed.target, healed.source_port, healed.target_port)
    return rest


def branch(graph: Graph, wire: Wire) -> Iterator[Node]:
    """The layers that feed this wire and nothing else, nearest first."""
    key = wire.source
    while len(graph.wiring.out_of[key]) == 1:
        yield graph.node(key)
        if len(graph.wiring.into[key]) != 1:
            return
        key = graph.wiring.into[key][0].source


def units(count: int) -> str:
    return f"{count:,} units" if count > 1 else "1 unit"
