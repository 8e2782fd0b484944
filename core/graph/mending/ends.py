"""Ideas for a network's inputs and outputs, and their fit to the data."""

import math
from collections.abc import Iterator
from functools import partial

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.schema import InputSchema, TargetSchema
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind, bind_targets, same_numbers
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending import detection
from layerloom.core.graph.mending.adapting import adapters, adapting, keeping_size, resizing
from layerloom.core.graph.mending.edits import (
    Idea,
    branch,
    changed,
    extended,
    inserted,
    insertion,
    removal,
    setting,
    units,
)
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.shapes import Flatten, Reshape

_CLASSES_WITHOUT_DATA = 10


def for_no_input(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph = analysis.graph
    starts = [node for node in analysis.network or analysis.order if not graph.wires_into(node.id)]
    first = next((node for node in starts if node.layer.input_ports and node.layer.output_ports), None)
    yield new_input(analysis, first)


def new_input(analysis: Analysis, fed: Node | None, port: int = 0) -> Idea:
    def make() -> Graph:
        layer = Input(analysis.schema.inputs[0].shape) if analysis.schema and analysis.schema.inputs else Input()
        graph = analysis.graph.add(layer)
        return graph.connect(graph.nodes[-1].id, fed.id, 0, port) if fed else graph

    return Idea("add-input", f"Add an Input before “{fed.name}”" if fed else "Add an Input", make)


def for_no_output(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, schema = analysis.graph, analysis.schema
    loose = [node for node in analysis.order if node.layer.output_ports and not graph.wires_out_of(node.id)]
    if not loose:
        yield Idea("add-output", "Add an Output", lambda: graph.add(Output()))
        return
    last = max(loose[::-1], key=lambda node: (bool(graph.wires_into(node.id)), node.id in analysis.facts))
    if endings := list(detection.endings(analysis, loose, last)):
        yield from endings
        return
    have = analysis.facts[last.id].shapes[0] if last.id in analysis.facts else None
    if schema and schema.targets:
        output, want = Output("cross-entropy" if schema.classes else "mse"), schema.targets[0].shape
    elif schema and schema.inputs:
        output, want = Output("mse", target="input"), schema.inputs[0].shape
    else:
        output, want = Output("mse" if have and (len(have) > 1 or have == (1,)) else "cross-entropy"), None
    yield Idea("add-output", f"Add an Output after “{last.name}”", lambda: graph.add(output, last.id))
    if have and want and have != want and (found := list(adapters(have, want))):
        _, title, layers = found[-1]
        title += ", then an Output" if title.startswith("Add") else ", then add an Output"
        yield Idea("add-output", title, lambda: extended(graph, (last.id, 0), [*layers(), output])[0])


def for_input_shape(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    node, source = _node(analysis, problem), _sources(analysis)[str(problem.layer)]
    assert isinstance(node.layer, Input)
    forms = [source.shape]
    # A network for windows can go on getting them.
    if len(node.layer.shape) == 2 and source.shape[:-2] == (1,):
        forms.insert(0, source.shape[1:])
    for shape in forms:
        title = f"Set “{node.name}” to the data's {format_shape(shape)}"
        yield setting(analysis.graph, node, "input-shape", title, shape=shape)


def for_spare_end(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, node = analysis.graph, _node(analysis, problem)
    if isinstance(node.layer, Output):
        if len(analysis.outputs) > 1:
            yield removal(graph, node, last_resort=False)
        yield setting(graph, node, "target", "Aim at the input, with the mse loss", target="input", loss="mse")
    else:
        yield removal(graph, node)


def for_unused_array(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, taken = analysis.graph, _sources(analysis).values()
    heads = [each for node in analysis.outputs for wire in graph.wires_into(node.id) for each in branch(graph, wire)]
    head = next((node for node in heads if isinstance(node.layer, Dense) and not node.layer.last_axis), None)

    def joined(part: InputSchema, wire: Wire) -> Graph:
        result = graph.add(Input(part.shape), name=part.name)
        result, (key, _) = extended(result, (result.nodes[-1].id, 0), [Flatten()] * (len(part.shape) > 1))
        flat = len(analysis.shape_on(wire) or ()) == 1
        result = inserted(result, wire, [Concat()] if flat else [Flatten(), Concat()])
        return result.connect(key, result.nodes[-1].id, 0, 1)

    for part in analysis.schema.inputs if analysis.schema else ():
        if head and part not in taken:
            for wire in graph.wires_into(head.id):
                title = f"Add an Input for “{part.name}”, joined before “{head.name}”"
                yield Idea("add-input", title, partial(joined, part, wire))


def for_output_size(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    node, wire = _node(analysis, problem), problem.wire
    target = _target(analysis, node)
    assert wire is not None
    assert target is not None
    yield from _ending_in(analysis.graph, wire, analysis.facts[node.id].shapes[0], target.shape)


def for_scores(analysis: Analysis, node: Node, wire: Wire, shape: Shape) -> Iterator[Idea]:
    """For a cross-entropy that gets something other than a row of scores."""
    graph, target = analysis.graph, _target(analysis, node)
    if target and target.classes:
        yield from _ending_in(graph, wire, shape, target.shape)
        return
    if target is None:
        if math.prod(shape) > 1 and same_numbers(shape, (math.prod(shape),)):
            yield from adapting(graph, wire, shape, (math.prod(shape),))
        title = f"Add a dense layer of {units(_CLASSES_WITHOUT_DATA)}"
        yield insertion(graph, wire, "dense", title, lambda: [Dense(_CLASSES_WITHOUT_DATA)])
    yield setting(graph, node, "loss", "Use the mse loss", loss="mse")


def _ending_in(graph: Graph, wire: Wire, have: Shape, want: Shape) -> Iterator[Idea]:
    if math.prod(have) != math.prod(want) or len(have) == len(want):
        yield from resizing(graph, wire, have, want)
        yield from keeping_size(graph, wire) if len(want) > 1 else ()
        before = [node for node in branch(graph, wire) if isinstance(node.layer, Dense | Reshape)][:2]
        if [type(node.layer) for node in before] == [Reshape, Dense]:
            reshape, dense = before
            yield Idea(
                "set-size",
                f"Set “{dense.name}” and “{reshape.name}” to give {format_shape(want)}",
                lambda: changed(changed(graph, reshape, shape=want), dense, units=math.prod(want)),
            )
    yield from adapting(graph, wire, have, want)


def for_loss(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    loss = "mse" if problem.cause == "loss" else "cross-entropy"
    graph, node = analysis.graph, _node(analysis, problem)
    if loss == "cross-entropy" and len(analysis.facts[node.id].shapes[0]) > 1:
        yield Idea(
            "loss",
            "Insert a flatten, and use the cross-entropy loss",
            lambda: inserted(changed(graph, node, loss=loss), graph.wires_into(node.id)[0], [Flatten()]),
        )
    else:
        yield setting(graph, node, "loss", f"Use the {loss} loss", loss=loss)


def for_class_settings(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    change = partial(setting, analysis.graph, _node(analysis, problem), "class-settings")
    if problem.cause == "class-weights":
        yield change("Weigh the classes by how rare they are", class_weights="balanced")
        yield change("Weigh the classes equally", class_weights="equal")
    else:
        yield change("Turn off the settings for classes", class_weights="equal", label_smoothing=0.0)


def _node(analysis: Analysis, problem: Problem) -> Node:
    return analysis.graph.node(str(problem.layer))


def _sources(analysis: Analysis) -> dict[str, InputSchema]:
    return bind(analysis.inputs, analysis.schema.inputs) if analysis.schema else {}


def _target(analysis: Analysis, node: Node) -> TargetSchema | None:
    return bind_targets(analysis.inputs, analysis.outputs, analysis.schema).get(node.id) if analysis.schema else None
