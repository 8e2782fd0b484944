"""Ideas for an input that nothing feeds, and for a layer that leads nowhere."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile

from layerloom.core.graph.advice import upstream
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import layers_of
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending import detector_inputs
from layerloom.core.graph.mending.edits import Idea, changed, removal, rewired
from layerloom.core.graph.mending.ends import new_input
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.ends import Input
from layerloom.core.layers.merges import Merge
from layerloom.core.layers.pooling import MaxPool1d, MaxPool2d

_MOST_SOURCES = 3


def for_unwired(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph = analysis.graph
    node = graph.node(str(problem.layer))
    wires = graph.wires_into(node.id)
    port = _free_ports(graph, node)[0]
    yield from detector_inputs.for_unwired(analysis, node, port)
    sources = _loose_ends(analysis, node, port)
    if isinstance(node.layer, Merge) and wires:
        sources += _skips(analysis, wires[0], port)
    if not (sources or wires) and (graph.wires_out_of(node.id) or not node.outputs):
        sources = _from_elder(analysis, node, port)
    for wire in sources:
        yield replace(_wiring(graph, wire), is_certain=True)
    if node.layer.input_ports[port].type == "index":
        yield from _places(analysis, node, port)
    elif not layers_of(graph.nodes, Input):
        yield replace(new_input(analysis, node, port), is_certain=True)
    if isinstance(node.layer, Merge) and len(wires) > 1:
        yield Idea("fewer-inputs", f"Give “{node.name}” just {len(wires)} inputs", partial(_closed_up, graph, node))
    if node.outputs or len(analysis.outputs) > 1:
        yield removal(graph, node)


def for_stray(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, members = analysis.graph, {node.id for node in analysis.network}
    tip = graph.node(str(problem.layer))
    if tip.layer.output_ports:
        free = [Wire(tip.id, each.id, 0, port) for each in analysis.network for port in _free_ports(graph, each)]
        for wire in free[:_MOST_SOURCES]:
            yield _wiring(graph, wire)
        fork = next((each for each in upstream(graph, tip.id) if each.id in members), None)
        onward = [wire for wire in graph.wires_out_of(fork.id) if wire.target in members] if fork else []
        for wire in onward[:1]:
            title = f"Feed “{graph.node(wire.target).name}” from “{tip.name}” instead"
            yield Idea("wire", title, partial(rewired, graph, wire, tip.id))
    dead = graph.wiring.leading_only_to(tip.id)
    title = f"Remove “{tip.name}”" + (" and the layers that lead only to it" if len(dead) > 1 else "")
    yield Idea("remove", title, lambda: graph.remove(*dead), last_resort=True)


def _wiring(graph: Graph, wire: Wire) -> Idea:
    title = f"Wire “{graph.node(wire.source).name}” to “{graph.node(wire.target).name}”"
    return Idea("wire", title, lambda: graph.connect(wire.source, wire.target, wire.source_port, wire.target_port))


def _free_ports(graph: Graph, node: Node) -> list[int]:
    wired = {wire.target_port for wire in graph.wiring.into[node.id]}
    return [port for port in range(len(node.layer.input_ports)) if port not in wired]


def _loose_ends(analysis: Analysis, node: Node, port: int) -> list[Wire]:
    """Wires from outputs that feed nothing: first those whose shape is known, then the nearest in age."""
    graph, later = analysis.graph, analysis.graph.wiring.reach([node.id], forwards=True)
    age = {each.id: number for number, each in enumerate(graph.nodes)}
    wires = [
        Wire(each.id, node.id, number, port)
        for each in graph.nodes
        for number, output in enumerate(each.layer.output_ports)
        if each.id not in later
        and output.type == node.layer.input_ports[port].type
        and all(wire.source_port != number for wire in graph.wiring.out_of[each.id])
    ]
    wires.sort(key=lambda wire: (wire.source not in analysis.facts, abs(age[node.id] - 0.6 - age[wire.source])))
    return wires[:_MOST_SOURCES]


def _from_elder(analysis: Analysis, node: Node, port: int) -> list[Wire]:
    """A wire from the last working layer that was added before this one, though it feeds others already."""
    graph, later = analysis.graph, analysis.graph.wiring.reach([node.id], forwards=True)
    elders = takewhile(lambda each: each is not node, graph.nodes)
    working = [
        each for each in elders if each.id in analysis.facts and each.layer.output_ports and each.id not in later
    ]
    return [Wire(each.id, node.id, 0, port) for each in working[-1:]]


def _skips(analysis: Analysis, wired: Wire, port: int) -> list[Wire]:
    """Wires from where a block may start: before a layer with weights, with the shape that the block gives."""
    graph, shape = analysis.graph, analysis.shape_on(wired)
    wires = [
        replace(wire, target=wired.target, target_port=port)
        for node in [graph.node(wired.source), *upstream(graph, wired.source)]
        if node.layer.family in ("Dense", "Convolution", "Sequence")
        for wire in graph.wires_into(node.id)
    ]
    alike = [wire for wire in wires if analysis.shape_on(wire) == shape]
    # A residual block most often goes round two layers.
    return alike[:2][::-1] or wires[:2][::-1]


def _places(analysis: Analysis, node: Node, port: int) -> Iterator[Idea]:
    graph = analysis.graph

    def wired(pool: Node) -> Graph:
        return changed(graph, pool, places=True).connect(pool.id, node.id, 1, port)

    before = [each for each in upstream(graph, node.id) if isinstance(each.layer, MaxPool1d | MaxPool2d)]
    for pool in before[:_MOST_SOURCES]:
        yield Idea("wire", f"Take the places from “{pool.name}”", partial(wired, pool))


def _closed_up(graph: Graph, node: Node) -> Graph:
    wires = graph.wires_into(node.id)
    result = changed(graph.disconnect(*wires), node, inputs=len(wires))
    for port, wire in enumerate(wires):
        result = result.connect(wire.source, node.id, wire.source_port, port)
    return result
