"""Parts of a network that can be put into another: what is copied, typed or taken from the palette."""

import itertools
import re
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, replace

from layerloom.core.drawing.edits import inlets_of, outlet_of, rewired, wires_between
from layerloom.core.drawing.outline import End, consumers, feeder, in_order, sockets, source_of, target_of
from layerloom.core.drawing.placement import adopted, placed, settled, wrapped
from layerloom.core.drawing.sizes import Point
from layerloom.core.graph.graph import LONGEST_NAME, Graph, free_name
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.base import Layer
from layerloom.core.project import Block, Note, Project


@dataclass(frozen=True)
class Piece:
    """A small drawing, and the inputs in it that whatever goes before it is to feed."""

    drawing: Project
    inlets: tuple[End, ...] = ()

    @classmethod
    def of(cls, layer: Layer, name: str | None = None) -> "Piece":
        node = Node(name or free_name(layer, ()), layer)
        return cls(Project(Graph((node,)), {node.id: (0.0, 0.0)}), ((node.id, 0),) if node.inputs else ())


@dataclass(frozen=True)
class Anchor:
    """Where a piece goes: fed by `source`, feeding `targets`, and with its top left corner at `corner`."""

    source: End | None = None
    targets: tuple[End, ...] = ()
    corner: Point | None = None

    @classmethod
    def on(cls, wires: Sequence[Wire], corner: Point | None = None) -> "Anchor":
        """In wires that have one source."""
        source = source_of(wires[0])
        return cls(source, tuple(target_of(wire) for wire in wires if source_of(wire) == source), corner)

    @classmethod
    def after(cls, graph: Graph, layers: Collection[str]) -> "Anchor":
        """Between the layers and what they feed. Nothing can follow an Output, so there it is before them."""
        if outlet := outlet_of(graph, layers):
            return cls(outlet, tuple(end for end in consumers(graph, outlet) if end[0] not in layers))
        inlets = inlets_of(graph, layers)
        return cls(feeder(graph, inlets[0]), inlets) if inlets else cls()


def cut_out(project: Project, layers: Collection[str], notes: Collection[int] = ()) -> Piece:
    """A copy of the layers, with the wires among them and the blocks that they fill."""
    project, inside = placed(project), set(layers)
    graph = project.graph
    drawing = Project(
        Graph(
            tuple(graph.node(layer) for layer in in_order(graph, inside)),
            tuple(wire for wire in graph.wires if wire.source in inside and wire.target in inside),
        ),
        {layer: project.positions[layer] for layer in layers},
        blocks=tuple(block for block in project.blocks if inside.issuperset(block.layers)),
        notes=tuple(project.notes[at] for at in sorted(notes)),
    )
    return Piece(drawing, inlets_of(graph, layers))


def attach(
    project: Project, piece: Piece, anchor: Anchor, others: Sequence[End] = ()
) -> tuple[Project, tuple[str, ...]]:
    """Adds a copy of the piece, and gives the ids of its layers. `others` feed those of its inputs that are left.

    Raises `GraphError` with the reason if it can't be wired there.
    """
    project = placed(project)
    piece = renewed(piece, project)
    drawing, layers = piece.drawing, tuple(node.id for node in piece.drawing.graph.nodes)
    wires = wires_between(anchor.source, piece.inlets) if anchor.source else []
    spare = [end for ends in sockets(drawing.graph, layers).inputs for end in ends]
    spare = [end for end in spare if end not in map(target_of, wires)]
    wires += [Wire(source[0], end[0], source[1], end[1]) for source, end in zip(others, spare, strict=False)]
    # What has no input, such as an Input, doesn't take the place of a wire.
    if (outlet := outlet_of(drawing.graph, layers)) and (piece.inlets or anchor.source is None):
        wires += wires_between(outlet, anchor.targets)
    project = replace(
        project,
        graph=rewired(project.graph, wires, joined=drawing.graph),
        positions={**project.positions, **drawing.positions},
        blocks=(*project.blocks, *drawing.blocks),
    )
    shift = (24.0, 24.0)
    if layers:
        project = settled(adopted(project, layers), layers, anchor.corner)
        project = project if anchor.corner else wrapped(project, layers)
        shift = _difference(project.positions[layers[0]], drawing.positions[layers[0]])
    elif anchor.corner and drawing.notes:
        shift = _difference(anchor.corner, drawing.notes[0].position)
    notes = [Note(note.text, (note.position[0] + shift[0], note.position[1] + shift[1])) for note in drawing.notes]
    return replace(project, notes=(*project.notes, *notes)), layers


def renewed(piece: Piece, project: Project) -> Piece:
    """With new ids, so that no layer inherits another's weights, and with names that the project doesn't have."""
    drawing = placed(piece.drawing)
    names = {node.name for node in project.graph.nodes}
    stems = {block.name for block in project.blocks} | {name.rpartition(".")[0] for name in names}
    titles = []
    prefixes: dict[str, tuple[str, str]] = {}
    for block in drawing.blocks:
        titles.append(next_name(block.name, stems))
        stems.add(titles[-1])
        prefixes |= dict.fromkeys(block.layers, (f"{block.name}.", f"{titles[-1]}."))
    nodes = {}
    for node in drawing.graph.nodes:
        old, new = prefixes.get(node.id, ("", ""))
        name = (new + node.name.removeprefix(old))[:LONGEST_NAME] if node.name.startswith(old) else node.name
        nodes[node.id] = Node(next_name(name, names), node.layer)
        names.add(nodes[node.id].name)
    ids = {old_id: node.id for old_id, node in nodes.items()}
    wires = tuple(replace(wire, source=ids[wire.source], target=ids[wire.target]) for wire in drawing.graph.wires)
    blocks = tuple(
        Block(title, tuple(tuple(ids[layer] for layer in copy) for copy in block.copies), block.collapsed)
        for title, block in zip(titles, drawing.blocks, strict=True)
    )
    positions = {new_id: drawing.positions[old_id] for old_id, new_id in ids.items()}
    drawing = Project(Graph(tuple(nodes.values()), wires), positions, blocks=blocks, notes=drawing.notes)
    return Piece(drawing, tuple((ids[layer], port) for layer, port in piece.inlets))


def next_name(name: str, taken: Container[str]) -> str:
    """The name if it is free, and otherwise the first that is with a higher number at its end."""
    if name not in taken:
        return name
    stem = re.sub(r"[0-9]{1,6}$", "", name)
    first = int(name[len(stem) :] or 1) + 1
    return next(new for number in itertools.count(first) if (new := f"{stem[: LONGEST_NAME - 8]}{number}") not in taken)


def _difference(one: Point, other: Point) -> Point:
    return one[0] - other[0], one[1] - other[1]
