"""What the gestures on layers, wires and notes do to a project.

Each fixes the automatic positions first, so that no layer jumps because another changed.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace

from layerloom.core.drawing.outline import End, consumers, feeder, in_order, sockets, standing_blocks, target_of
from layerloom.core.drawing.placement import adopted, placed, settled
from layerloom.core.drawing.sizes import Point, on_paper
from layerloom.core.errors import GraphError
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Wire
from layerloom.core.layers.base import Layer
from layerloom.core.layers.weighted import Weighted
from layerloom.core.project import Note, Project


def add_layer(project: Project, layer: Layer, position: Point) -> Project:
    project, graph = placed(project), project.graph.add(layer)
    return replace(project, graph=graph, positions={**project.positions, graph.nodes[-1].id: position})


def move(project: Project, layers: Iterable[str], notes: Collection[int], across: float, down: float) -> Project:
    def moved(point: Point) -> Point:
        return on_paper((point[0] + across, point[1] + down))

    project = placed(project)
    return replace(
        project,
        positions={**project.positions, **{layer: moved(project.positions[layer]) for layer in layers}},
        notes=tuple(Note(n.text, moved(n.position)) if at in notes else n for at, n in enumerate(project.notes)),
    )


def delete(
    project: Project, layers: Collection[str], wires: Collection[Wire] = (), notes: Collection[int] = ()
) -> Project:
    """What the layers fed is fed by what fed them, unless a wire on the way is deleted too."""
    project, gone = placed(project), set(layers)
    graph = project.graph.disconnect(*wires) if wires else project.graph
    project = replace(
        project,
        graph=Graph(tuple(node for node in graph.nodes if node.id not in gone), _healed(graph, gone)),
        positions={layer: position for layer, position in project.positions.items() if layer not in gone},
        notes=tuple(note for at, note in enumerate(project.notes) if at not in notes),
    )
    return replace(project, blocks=standing_blocks(project))


def lift_out(project: Project, layers: Collection[str]) -> Project:
    """Takes the layers out of the network, which heals, but keeps them and the wires among them."""
    graph, inside = project.graph, set(layers)
    own = [wire for wire in graph.wires if wire.source in inside and wire.target in inside]
    wires = (*_healed(graph, inside), *own)
    return project if set(wires) == set(graph.wires) else replace(placed(project), graph=Graph(graph.nodes, wires))


def _healed(graph: Graph, gone: set[str]) -> tuple[Wire, ...]:
    """The wires among the other layers. Each that came from a lost layer comes from that one's first source."""
    nodes, wires = graph.wiring.nodes, []
    for wire in graph.wires:
        if wire.target in gone:
            continue
        last: Wire | None = wire
        while last is not None and last.source in gone:
            last = next(iter(graph.wires_into(last.source)), None)
        if last is wire:
            wires.append(wire)
        elif (
            last
            and nodes[last.source].outputs[last.source_port].type == nodes[wire.target].inputs[wire.target_port].type
        ):
            wires.append(Wire(last.source, wire.target, last.source_port, wire.target_port))
    return tuple(wires)


def toggle_frozen(project: Project, layers: Collection[str]) -> Project:
    """Freezes those of the layers that have weights, or unfreezes them if they all are frozen."""
    graph = project.graph
    weighted = {layer: each for layer in layers if isinstance(each := graph.node(layer).layer, Weighted)}
    trainable = all(each.frozen for each in weighted.values())
    nodes = tuple(
        replace(node, layer=weighted[node.id].replace(trainable=trainable)) if node.id in weighted else node
        for node in graph.nodes
    )
    return replace(placed(project), graph=Graph(nodes, graph.wires))


def rename(project: Project, layer: str, name: str) -> Project:
    return replace(placed(project), graph=project.graph.rename(layer, name.strip()))


def wires_between(source: End, targets: Iterable[End]) -> list[Wire]:
    return [Wire(source[0], target, source[1], port) for target, port in targets]


def rewired(
    graph: Graph, wires: Collection[Wire], without: Collection[Wire] = (), joined: Graph | None = None
) -> Graph:
    """Each wire takes the place of whatever fed its input. They may reach into a second graph, which is `joined` on.

    Raises `GraphError` with the reason if one can't be added.
    """
    nodes, old = (graph.nodes + joined.nodes, graph.wires + joined.wires) if joined else (graph.nodes, graph.wires)
    inputs, touched = {target_of(wire) for wire in wires}, {wire.target for wire in (*wires, *without)}
    near = [wire for wire in old if wire.target in touched]
    lost = [wire for wire in near if wire not in wires and (target_of(wire) in inputs or wire in without)]
    kept = [wire for wire in old if wire.target not in touched or wire not in lost]
    return Graph(nodes, (*kept, *(wire for wire in wires if wire not in near)))


def connect(project: Project, wires: Collection[Wire], without: Collection[Wire] = ()) -> Project:
    graph = rewired(project.graph, wires, without)
    return project if graph == project.graph else replace(placed(project), graph=graph)


def outlet_of(graph: Graph, layers: Collection[str]) -> End | None:
    """The output that carries on from some layers: the last one's first."""
    outputs = sockets(graph, in_order(graph, layers)).outputs
    return next((end for end in outputs if end[0] == outputs[-1][0]), None)


def inlets_of(graph: Graph, layers: Collection[str]) -> tuple[End, ...]:
    """The inputs that lead into some layers. A merge by itself is entered by its first."""
    inputs = next(iter(sockets(graph, in_order(graph, layers)).inputs), ())
    return inputs[:1] if len(layers) == 1 else inputs


def is_loose(graph: Graph, layers: Collection[str]) -> bool:
    """Whether no wire joins them to the rest."""
    inside, wiring = set(layers), graph.wiring
    return all(
        wire.source in inside and wire.target in inside
        for key in inside
        for wire in wiring.into[key] + wiring.out_of[key]
    )


def insertion(graph: Graph, layers: Collection[str], wires: Collection[Wire]) -> Graph:
    """Puts loose layers into wires that have one source. Raises `GraphError` with the reason if they don't go."""
    inlets, outlet, first = inlets_of(graph, layers), outlet_of(graph, layers), next(iter(wires))
    if not inlets or outlet is None:
        raise GraphError("Only what has both an input and an output can go into a wire.")
    before = wires_between((first.source, first.source_port), inlets)
    return rewired(graph, [*before, *wires_between(outlet, map(target_of, wires))])


def insert(project: Project, layers: Collection[str], wires: Collection[Wire], corner: Point) -> Project:
    project = replace(placed(project), graph=insertion(project.graph, layers, wires))
    return settled(adopted(project, layers), layers, corner)


def join(project: Project, sources: Collection[str], targets: Collection[str]) -> Project:
    """Wires the output of some layers to the free input of others, or else in place of what feeds their first."""
    graph = project.graph
    outlet, ordered = outlet_of(graph, sources), in_order(graph, targets)
    inputs = sockets(graph, ordered).inputs
    if len(ordered) == 1:
        inputs = tuple(((ordered[0], port),) for port in range(len(graph.node(ordered[0]).inputs)))
    if outlet is None:
        raise GraphError(f"“{graph.node(in_order(graph, sources)[-1]).name}” has no output.")
    if not inputs:
        raise GraphError(f"“{graph.node(ordered[0]).name}” has no input.")
    chosen = min(inputs, key=lambda ends: (feeder(graph, ends[0]) is not None, ends[0] not in consumers(graph, outlet)))
    return connect(project, wires_between(outlet, chosen))


def write_note(project: Project, number: int | None, text: str, position: Point) -> Project:
    """Adds a note, or changes one. One with no text is removed."""
    notes, at = list(project.notes), len(project.notes) if number is None else number
    notes[at : at + 1] = [Note(text.strip(), position)] if text.strip() else []
    return replace(project, notes=tuple(notes))
