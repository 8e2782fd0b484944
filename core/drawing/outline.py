"""A project as it is seen: a collapsed block is one box, with ports of its own."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from layerloom.core.drawing.sizes import Point, Rect, box_at, frame_around
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Wire
from layerloom.core.graph.traverse import execution_order
from layerloom.core.project import Block, Project

End: TypeAlias = tuple[str, int]  # a layer's id, and the number of one of its ports


class PortRef(NamedTuple):
    """A port of a box, which goes by its layer's id or its block's."""

    box: str
    number: int
    is_output: bool


class Sockets(NamedTuple):
    """Where some layers meet the rest. Inputs that one source feeds count as one, as do those that nothing feeds."""

    inputs: tuple[tuple[End, ...], ...]
    outputs: tuple[End, ...]


class Link(NamedTuple):
    """A line between two boxes' ports. It stands for several wires where it fans out inside a collapsed block."""

    source: str
    source_port: int
    target: str
    target_port: int
    wires: tuple[Wire, ...]


def source_of(wire: Wire) -> End:
    return wire.source, wire.source_port


def target_of(wire: Wire) -> End:
    return wire.target, wire.target_port


def feeder(graph: Graph, end: End) -> End | None:
    wire = graph.wiring.feeder(*end)
    return source_of(wire) if wire else None


def consumers(graph: Graph, end: End) -> tuple[End, ...]:
    return tuple(target_of(wire) for wire in graph.wiring.out_of[end[0]] if wire.source_port == end[1])


def in_order(graph: Graph, layers: Collection[str]) -> tuple[str, ...]:
    """As they run."""
    wanted = set(layers)
    return tuple(wanted) if len(wanted) < 2 else tuple(node.id for node in execution_order(graph) if node.id in wanted)


def sockets(graph: Graph, layers: Collection[str]) -> Sockets:
    inside, wiring = set(layers), graph.wiring
    inputs: dict[End | None, list[End]] = {}
    outputs = []
    for layer in layers:
        fed = {wire.target_port: source_of(wire) for wire in wiring.into[layer]}
        for port in range(len(wiring.nodes[layer].inputs)):
            if port not in fed or fed[port][0] not in inside:
                inputs.setdefault(fed.get(port), []).append((layer, port))
        for port in range(len(wiring.nodes[layer].outputs)):
            targets = [wire.target for wire in wiring.out_of[layer] if wire.source_port == port]
            if not targets or not inside.issuperset(targets):
                outputs.append((layer, port))
    return Sockets(tuple(map(tuple, inputs.values())), tuple(outputs))


def standing_blocks(project: Project) -> tuple[Block, ...]:
    """Its blocks, less any layers that the graph has lost."""
    nodes, standing = project.graph.wiring.nodes, []
    for block in project.blocks:
        if all(block.copies) and all(layer in nodes for layer in block.layers):
            standing.append(block)
        else:
            copies = (tuple(layer for layer in copy if layer in nodes) for copy in block.copies)
            standing.append(replace(block, copies=tuple(filter(None, copies))))
    return tuple(block for block in standing if block.copies)


class Outline:
    """The boxes of a graph and the lines between them. `members` has each box's layers, and `box_of` the reverse."""

    def __init__(self, graph: Graph, blocks: Iterable[Block] = ()) -> None:
        self.graph = graph
        self.blocks = {block.id: block for block in blocks}
        self.block_of = {layer: block for block in self.blocks.values() for layer in block.layers}
        self.box_of = {layer: layer for layer in graph.wiring.nodes}
        self._sockets: dict[str, Sockets] = {}
        for key, block in self.blocks.items():
            if block.collapsed:
                self.box_of.update(dict.fromkeys(block.layers, key))
                self._sockets[key] = sockets(graph, block.layers)
        self.members: dict[str, tuple[str, ...]] = {}
        self.port_counts: dict[str, tuple[int, int]] = {}
        for node in graph.nodes:
            box = self.box_of[node.id]
            if box == node.id:
                self.members[box], self.port_counts[box] = (box,), (len(node.inputs), len(node.outputs))
            elif box not in self.members:
                inputs, outputs = self._sockets[box]
                self.members[box], self.port_counts[box] = self.blocks[box].layers, (len(inputs), len(outputs))

    def ends(self, port: PortRef) -> tuple[End, ...]:
        """The layers' ports that a box's port stands for."""
        if port.box not in self._sockets:
            return ((port.box, port.number),)
        inputs, outputs = self._sockets[port.box]
        return (outputs[port.number],) if port.is_output else inputs[port.number]

    def ports(self, box: str, *, is_output: bool) -> list[PortRef]:
        return [PortRef(box, number, is_output) for number in range(self.port_counts[box][is_output])]

    @cached_property
    def links(self) -> list[Link]:
        links: list[Link] = []
        bundles: dict[tuple[str, int], int] = {}
        for wire in self.graph.wires:
            source, target = self.box_of[wire.source], self.box_of[wire.target]
            if source == target:
                continue
            out, into = wire.source_port, wire.target_port
            if source != wire.source:
                out = self._sockets[source].outputs.index(source_of(wire))
            if target != wire.target:
                into = next(at for at, ends in enumerate(self._sockets[target].inputs) if target_of(wire) in ends)
                at = bundles.setdefault((target, into), len(links))
                if at < len(links):
                    links[at] = Link(source, out, target, into, (*links[at].wires, wire))
                    continue
            links.append(Link(source, out, target, into, (wire,)))
        return links

    @cached_property
    def running_order(self) -> list[str]:
        """Of the boxes."""
        return self.boxes_of(node.id for node in execution_order(self.graph))

    def rects(self, positions: Mapping[str, Point]) -> dict[str, Rect]:
        """Of the boxes that have a place. A collapsed block lies at the top left corner of its hidden layers."""
        rects = {}
        for box, (inputs, outputs) in self.port_counts.items():
            if box in positions:
                rects[box] = box_at(positions[box], inputs if inputs > outputs else outputs)
            elif corners := [positions[layer] for layer in self.members[box] if layer in positions]:
                corner = min(x for x, _ in corners), min(y for _, y in corners)
                rects[box] = box_at(corner, max(inputs, outputs))
        return rects

    def frames(self, rects: Mapping[str, Rect]) -> dict[str, Rect]:
        """Of the open blocks."""
        return {
            key: frame_around(boxes)
            for key, block in self.blocks.items()
            if not block.collapsed and (boxes := [rects[layer] for layer in block.layers if layer in rects])
        }

    def bodies(self, positions: Mapping[str, Point]) -> dict[str, Rect]:
        """What moves as a whole: blocks, open or not, and the layers outside them."""
        rects = self.rects(positions)
        return {box: rect for box, rect in rects.items() if box not in self.block_of} | self.frames(rects)

    def body_of(self, layer: str) -> str:
        return self.block_of[layer].id if layer in self.block_of else layer

    def layers_in(self, body: str) -> tuple[str, ...]:
        return self.blocks[body].layers if body in self.blocks else (body,)

    def boxes_of(self, layers: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(self.box_of[layer] for layer in layers))

    def name_of(self, box: str) -> str:
        return self.blocks[box].name if box in self.blocks else self.graph.wiring.nodes[box].name

    def short_name(self, box: str) -> str:
        """Without the name of the open block around it."""
        name, block = self.name_of(box), self.block_of.get(box)
        return (name.removeprefix(f"{block.name}.") if block else "") or name
