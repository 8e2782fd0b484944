"""Shapes, costs and problems of any graph, however broken."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.schema import Schema
from layerloom.core.errors import GraphError
from layerloom.core.graph.advice import advice_on
from layerloom.core.graph.data_fit import data_problems, ends_of, layers_of
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.lowering import LayerFaultError
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.graph.recording import LayerFacts, Record, Recorder
from layerloom.core.graph.traverse import execution_order
from layerloom.core.layers.ends import Input
from layerloom.core.layers.missing import MissingLayer
from layerloom.core.program.builder import MismatchError
from layerloom.core.program.program import Program

__all__ = ["Analysis", "LayerFacts", "analyse"]


@dataclass(frozen=True, eq=False)
class Analysis:
    """`order` has every layer and `network` those that lead to an output, both in the order that they run.

    `facts` lacks the layers whose shapes can't be known. `lowered` computes all the others, in the network or not.
    """

    graph: Graph
    order: tuple[Node, ...]
    network: tuple[Node, ...]
    facts: Mapping[str, LayerFacts]
    problems: tuple[Problem, ...]
    lowered: Program
    schema: Schema | None = None
    records: Mapping[str, Record] = field(default_factory=dict, repr=False)

    @cached_property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.is_error)

    @cached_property
    def inputs(self) -> tuple[Node, ...]:
        members = {node.id for node in self.network}
        return tuple(node for node in layers_of(self.graph.nodes, Input) if node.id in members)

    @cached_property
    def outputs(self) -> tuple[Node, ...]:
        """In the order that they were added, which rewiring doesn't change."""
        return tuple(ends_of(self.graph.nodes))

    @cached_property
    def parameters(self) -> int:
        return sum(facts.parameters for facts in self.network_facts)

    @cached_property
    def multiply_adds(self) -> int:
        return sum(facts.multiply_adds for facts in self.network_facts)

    @cached_property
    def numbers(self) -> tuple[int, int]:
        """How many there are in the network's weights, and in one sample's values."""
        return sum(each.stored for each in self.network_facts), sum(each.computed for each in self.network_facts)

    def shape_on(self, wire: Wire) -> Shape | None:
        facts = self.facts.get(wire.source)
        return facts.shapes[wire.source_port] if facts else None

    def problems_of(self, layer_id: str | None) -> tuple[Problem, ...]:
        return self._problems_by_layer.get(layer_id, ())

    def arriving(self, layer_id: str) -> list[Shape] | None:
        """The shapes on the wires into a layer. Unlike its facts, they are known even if it refuses them."""
        shapes = [shape for wire in self.graph.wires_into(layer_id) if (shape := self.shape_on(wire))]
        return shapes if len(shapes) == len(self.graph.node(layer_id).layer.input_ports) else None

    def program(self) -> Program:
        """The network, ready to run. Raises `GraphError` with the errors if it has any."""
        if self.errors:
            raise GraphError(" ".join(problem.message for problem in self.errors))
        members = {node.id for node in self.network}
        objectives = {objective.layer: objective for objective in self.lowered.objectives}
        return Program(
            {node.id: self.lowered.inputs[node.id] for node in self.inputs},
            tuple(operation for operation in self.lowered.operations if operation.layer in members),
            tuple(objectives[node.id] for node in self.outputs),
        )

    @cached_property
    def network_facts(self) -> list[LayerFacts]:
        return [self.facts[node.id] for node in self.network if node.id in self.facts]

    @cached_property
    def _problems_by_layer(self) -> dict[str | None, tuple[Problem, ...]]:
        found: dict[str | None, tuple[Problem, ...]] = {}
        for problem in self.problems:
            found[problem.layer] = (*found.get(problem.layer, ()), problem)
        return found


def analyse(graph: Graph, schema: Schema | None = None, previous: Analysis | None = None) -> Analysis:
    """Never raises: whatever is wrong comes back as problems. With a schema, the data's fit is judged too.

    `previous` changes nothing but the time: layers that an edit hasn't touched are taken from it.
    """
    order = execution_order(graph)
    members = _members(graph, order)
    network = tuple(node for node in order if node.id in members)
    strays = [node for node in order if node.id not in members]
    connected = _connected(graph, network) if strays else members
    builder = Recorder(previous.records if previous else {})
    facts: dict[str, LayerFacts] = {}
    problems = _missing_ends(graph, schema)
    # The network goes first, so that a stray layer never changes its random streams.
    for node in network:
        problems += _lower(graph, node, builder, facts)
    for node in strays:
        found = _lower(graph, node, builder, facts)
        # Only a branch's last layer is remarked on, or one cut wire would cover the canvas in notes.
        if members and not graph.wiring.out_of[node.id]:
            how = "leads to no output" if node.id in connected else "is not connected to the network"
            has_more = any(wire.source not in members for wire in graph.wiring.into[node.id])
            rest = ", with the rest of its branch" if has_more else ""
            found.append(Problem(node.id, f"“{node.name}” {how}, so training leaves it out{rest}.", cause="stray"))
        problems += [replace(problem, severity="advice") for problem in found] if members else found
    nodes = [node for node in graph.nodes if node.id in members]
    if schema:
        problems += data_problems(graph, nodes, {each.layer: each for each in builder.objectives}, schema)
    problems += advice_on(graph, nodes, facts, schema)
    lowered = Program(builder.inputs, tuple(builder.operations), tuple(builder.objectives))
    return Analysis(graph, tuple(order), network, facts, tuple(problems), lowered, schema, builder.records)


def _members(graph: Graph, order: list[Node]) -> set[str]:
    """The ids of the outputs, and of the layers that feed one."""
    members = {node.id for node in ends_of(order)}
    for node in reversed(order):
        if node.id in members:
            for wire in graph.wiring.into[node.id]:
                members.add(wire.source)
    return members


def _connected(graph: Graph, network: tuple[Node, ...]) -> set[str]:
    """The ids of the layers that are joined to the network in any way."""
    connected = {node.id for node in network}
    waiting = list(connected)
    while waiting:
        key = waiting.pop()
        for wire in graph.wiring.into[key] + graph.wiring.out_of[key]:
            other = wire.source if wire.target == key else wire.target
            if other not in connected:
                connected.add(other)
                waiting.append(other)
    return connected


def _missing_ends(graph: Graph, schema: Schema | None) -> list[Problem]:
    problems = []
    if not layers_of(graph.nodes, Input):
        message = "The network has no input. Add an Input layer and wire it to the first layer."
        problems.append(Problem(None, message, cause="no-input"))
    if not ends_of(graph.nodes):
        is_detector = (schema and schema.boxes) or any(node.layer.family == "Detection" for node in graph.nodes)
        end = "a YOLO loss or a Proposal loss" if is_detector else "an Output layer"
        message = f"The network has no output. Add {end} and wire it after the last layer."
        problems.append(Problem(None, message, cause="no-output"))
    return problems


def _lower(graph: Graph, node: Node, builder: Recorder, facts: dict[str, LayerFacts]) -> list[Problem]:
    """Adds the layer to `builder` and `facts` if its inputs allow, and returns its own problems."""
    wires = graph.wiring.into[node.id]
    if len(wires) > 1:
        wires = graph.wires_into(node.id)
    inputs = tuple([facts[wire.source].values[wire.source_port] for wire in wires if wire.source in facts])
    record = builder.repeat_layer(node, inputs)
    if record is None:
        if hindrance := _hindrance(node, wires):
            return [hindrance]
        if len(inputs) < len(wires):
            return []
        try:
            record = builder.lower_layer(node, inputs)
        except LayerFaultError as fault:
            message = f"“{node.name}” has a fault in the code of {type(node.layer).__name__}: {fault}"
            return [Problem(node.id, message, cause="unusable")]
        except MismatchError as mismatch:
            wire = wires[mismatch.port]
            gives = f"“{graph.node(wire.source).name}” gives {format_shape(inputs[mismatch.port].shape)}"
            return [Problem(node.id, f"{gives}, but “{node.name}” {mismatch}", wire=wire, cause="mismatch")]
    facts[node.id] = record.facts
    return [Problem(node.id, message, "advice", cause="remark") for message in record.advice]


def _hindrance(node: Node, wires: list[Wire]) -> Problem | None:
    """What stops a layer whatever the shapes are."""
    if isinstance(node.layer, MissingLayer):
        state = "can't be loaded" if node.layer.installed else "isn't installed"
        lacking = f"“{node.name}” is a layer of the kind “{node.layer.kind}”, which {state}."
        return Problem(node.id, f"{lacking} {node.layer.reason}", cause="unusable")
    ports = node.layer.input_ports
    if len(wires) == len(ports):
        return None
    wired = {wire.target_port for wire in wires}
    loose = [
        str(number + 1) if port.name in ("in", f"in {number + 1}") else f"“{port.name}”"
        for number, port in enumerate(ports)
        if number not in wired
    ]
    where = f"input {' or '.join(loose)} of " if wires else ""
    return Problem(
        node.id, f"Nothing feeds {where}“{node.name}”. Draw a wire to it from another layer.", cause="unwired"
    )
