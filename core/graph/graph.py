"""The immutable graph and its edits."""

import bisect
import copy
import itertools
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

from layerloom.core.errors import GraphError
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.wiring import Wiring
from layerloom.core.layers.base import Layer

LONGEST_NAME = 200


@dataclass(frozen=True)
class Graph:
    """Layers and wires. Every edit returns a new graph, and takes a layer by its name or its id.

    A graph may be incomplete or have shapes that don't fit, but it never holds a wire that `judge_connection` refuses.
    """

    nodes: tuple[Node, ...] = ()
    wires: tuple[Wire, ...] = ()
    wiring: Wiring = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        _check_names(self.nodes)
        wiring = Wiring(self.nodes)
        if len(wiring.nodes) != len(self.nodes):
            raise GraphError("Two layers have the same id.")
        if not _link(wiring, self.wires):
            raise GraphError(_first_refusal(self.nodes, self.wires))
        object.__setattr__(self, "wiring", wiring)

    def __contains__(self, layer_id: str) -> bool:
        return layer_id in self.wiring.nodes

    def node(self, key: str) -> Node:
        found = self.wiring.nodes.get(key) or next((node for node in self.nodes if node.name == key), None)
        if found is None:
            raise GraphError(f"There is no layer “{key}”.")
        return found

    def wires_into(self, key: str) -> list[Wire]:
        return sorted(self.wiring.into[self.node(key).id], key=lambda wire: wire.target_port)

    def wires_out_of(self, key: str) -> list[Wire]:
        return sorted(self.wiring.out_of[self.node(key).id], key=lambda wire: wire.source_port)

    def add(self, layer: Layer, *sources: str | tuple[str, int], name: str | None = None) -> "Graph":
        """Adds a layer as the last node, fed by `sources`: each a layer, or a layer and one of its output ports."""
        if not isinstance(layer, Layer):
            raise GraphError(f"A graph holds layers such as Dense(10), not {layer!r}.")
        node = Node(free_name(layer, {node.name for node in self.nodes}) if name is None else name, layer)
        ends = [(source, 0) if isinstance(source, str) else source for source in sources]
        wires = [Wire(self.node(key).id, node.id, port, number) for number, (key, port) in enumerate(ends)]
        return Graph((*self.nodes, node), (*self.wires, *wires))

    def remove(self, *keys: str) -> "Graph":
        gone = {self.node(key).id for key in keys}
        return Graph(
            tuple(node for node in self.nodes if node.id not in gone),
            tuple(wire for wire in self.wires if wire.source not in gone and wire.target not in gone),
        )

    def connect(self, source: str, target: str, source_port: int = 0, target_port: int = 0) -> "Graph":
        wire = Wire(self.node(source).id, self.node(target).id, source_port, target_port)
        return Graph(self.nodes, (*self.wires, wire))

    def disconnect(self, *wires: Wire) -> "Graph":
        return Graph(self.nodes, tuple(wire for wire in self.wires if wire not in wires))

    def rename(self, key: str, name: str) -> "Graph":
        return Graph(self._nodes_with(replace(self.node(key), name=name)), self.wires)

    def replace_layer(self, key: str, layer: Layer) -> "Graph":
        """Gives a node other settings. Wires to ports that it no longer has are dropped."""
        old = self.node(key)
        nodes = self._nodes_with(replace(old, layer=layer))
        if (old.inputs, old.outputs) == (layer.input_ports, layer.output_ports):
            return self._with_same_ports(nodes)
        unwired = Wiring(nodes)
        return Graph(nodes, tuple(wire for wire in self.wires if unwired.judge(wire) is None))

    def _with_same_ports(self, nodes: tuple[Node, ...]) -> "Graph":
        """Its own nodes with other settings. The names and wires were judged once, and nothing they rest on differs."""
        graph = copy.copy(self)
        object.__setattr__(graph, "nodes", nodes)
        object.__setattr__(graph, "wiring", self.wiring.among(nodes))
        return graph

    def _nodes_with(self, changed: Node) -> tuple[Node, ...]:
        return tuple(changed if node.id == changed.id else node for node in self.nodes)


def free_name(layer: Layer, taken: Container[str]) -> str:
    return next(free_names(layer, taken))


def free_names(layer: Layer, taken: Container[str]) -> Iterator[str]:
    """Without end. `taken` may grow meanwhile."""
    stem = layer.stem or layer.kind.replace("-", "_")
    if not (layer.input_ports and layer.output_ports) and stem not in taken:
        yield stem
    first = 2 if stem in taken else 1
    yield from (name for number in itertools.count(first) if (name := f"{stem}{number}") not in taken)


def judge_connection(graph: Graph, wire: Wire) -> str | None:
    """Why the wire can't be added to the graph, in words for the user, or None if it can."""
    return graph.wiring.judge(wire)


def chain(*layers: Layer) -> Graph:
    """A graph in which each layer feeds the next."""
    graph = Graph()
    for layer in layers:
        graph = graph.add(layer, *(node.id for node in graph.nodes[-1:]))
    return graph


def _link(wiring: Wiring, wires: tuple[Wire, ...]) -> bool:
    """Whether all are allowed. One search for loops in all is linear, where one for each wire is not."""
    return not wiring.link_all(wires) and len(wiring.order) == len(wiring.nodes)


def _first_refusal(nodes: tuple[Node, ...], wires: tuple[Wire, ...]) -> str | None:
    at = bisect.bisect(range(len(wires)), False, key=lambda last: not _link(Wiring(nodes), wires[: last + 1]))
    wiring = Wiring(nodes)
    wiring.link_all(wires[:at])
    return wiring.judge(wires[at])


def _check_names(nodes: tuple[Node, ...]) -> None:
    seen = set()
    for node in nodes:
        if not node.name.strip() or len(node.name) > LONGEST_NAME:
            raise GraphError(f"A layer's name must have 1 to {LONGEST_NAME} characters.")
        if node.name in seen:
            raise GraphError(f"There is already a layer named “{node.name}”.")
        seen.add(node.name)
