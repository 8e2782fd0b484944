"""Walks over a graph."""

from collections import deque
from collections.abc import Callable

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node, Wire


def graph_traverse(
    graph: Graph,
    start: str,
    on_layer: Callable[[Node], object] | None = None,
    on_wire: Callable[[Wire], object] | None = None,
) -> list[Node]:
    """Walks breadth-first from `start`, along wires in both directions, and returns the layers in the order met.

    At each layer it reports the layer and its outgoing wires, then queues its producers, then its consumers.
    """
    first = graph.node(start)
    # Marking a layer as it enters the queue, not as it leaves, keeps a row of diamonds linear.
    met = {first.id: first}
    queue = deque([first])
    while queue:
        node = queue.popleft()
        outgoing = graph.wires_out_of(node.id)
        if on_layer:
            on_layer(node)
        if on_wire:
            for wire in outgoing:
                on_wire(wire)
        for neighbour in [wire.source for wire in graph.wires_into(node.id)] + [wire.target for wire in outgoing]:
            if neighbour not in met:
                met[neighbour] = graph.node(neighbour)
                queue.append(met[neighbour])
    return list(met.values())


def execution_order(graph: Graph) -> list[Node]:
    """Every layer after those that feed it. Where there is a choice, the layer that was added first goes first."""
    return list(graph.wiring.order)
