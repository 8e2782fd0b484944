"""Shapes, costs and problems of any graph, however broken."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.schema import Schema
from layerloom.core.errors import GraphError
from layerloom.core.graph.data_fit import data_problems
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.lowering import LayerFaultError, lower_layer
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.graph.traverse import execution_order, graph_traverse
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.missing import MissingLayer
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True)
class LayerFacts:
    """What is known of a layer whose inputs fit. An output layer's one value is its prediction."""

    inputs: tuple[Value, ...]
    values: tuple[Value, ...]
    weights: tuple[Weight, ...]
    multiply_adds: int

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return tuple(value.shape for value in self.values)

    @property
    def parameters(self) -> int:
        """The numbers that training changes."""
        return sum(weight.free_size for weight in self.weights if weight.trainable)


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

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.is_error)

    @property
    def inputs(self) -> tuple[Node, ...]:
        members = {node.id for node in self.network}
        return tuple(node for node in self.graph.nodes if isinstance(node.layer, Input) and node.id in members)

    @property
    def outputs(self) -> tuple[Node, ...]:
        """In the order that they were added, which rewiring doesn't change."""
        return tuple(node for node in self.graph.nodes if isinstance(node.layer, Output))

    @property
    def parameters(self) -> int:
        return sum(facts.parameters for facts in self._network_facts())

    @property
    def multiply_adds(self) -> int:
        return sum(facts.multiply_adds for facts in self._network_facts())

    def shape_on(self, wire: Wire) -> Shape | None:
        facts = self.facts.get(wire.source)
        return facts.shapes[wire.source_port] if facts else None

    def problems_of(self, layer_id: str | None) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.layer == layer_id)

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

    def _network_facts(self) -> list[LayerFacts]:
        return [self.facts[node.id] for node in self.network if node.id in self.facts]


def analyse(graph: Graph, schema: Schema | None = None) -> Analysis:
    """Never raises: whatever is wrong comes back as problems. With a schema, the data's fit is judged too."""
    order = execution_order(graph)
    connected, members = _membership(graph, order)
    network = tuple(node for node in order if node.id in members)
    builder = Builder()
    facts: dict[str, LayerFacts] = {}
    problems = _missing_ends(graph)
    # The network goes first, so that a stray layer never changes its random streams.
    for node in sorted(order, key=lambda node: node.id not in members):
        found = _lower(graph, node, builder, facts)
        if node.id not in members and members:
            how = "leads to no output" if node.id in connected else "is not connected to the network"
            found.append(Problem(node.id, f"“{node.name}” {how}, so training leaves it out."))
            found = [replace(problem, severity="advice") for problem in found]
        problems += found
    if schema:
        arriving = {objective.layer: objective.prediction.shape for objective in builder.objectives}
        problems += data_problems(graph, [node for node in graph.nodes if node.id in members], arriving, schema)
    lowered = Program(builder.inputs, tuple(builder.operations), tuple(builder.objectives))
    return Analysis(graph, tuple(order), network, facts, tuple(problems), lowered)


def _membership(graph: Graph, order: list[Node]) -> tuple[set[str], set[str]]:
    """The ids of the layers that are connected to an output in any way, and of those among them that feed one."""
    members = {node.id for node in order if isinstance(node.layer, Output)}
    connected: set[str] = set()
    for output in members:
        if output not in connected:
            connected.update(node.id for node in graph_traverse(graph, output))
    for node in reversed(order):
        if node.id in members:
            members.update(wire.source for wire in graph.wiring.into[node.id])
    return connected, members


def _missing_ends(graph: Graph) -> list[Problem]:
    return [
        Problem(None, f"The network has no {kind.kind}. Add an {kind.title} layer and wire it {where}.")
        for kind, where in ((Input, "to the first layer"), (Output, "after the last layer"))
        if not any(isinstance(node.layer, kind) for node in graph.nodes)
    ]


def _lower(graph: Graph, node: Node, builder: Builder, facts: dict[str, LayerFacts]) -> list[Problem]:
    """Adds the layer to `builder` and `facts` if its inputs allow, and returns its own problems."""
    if isinstance(node.layer, MissingLayer):
        state = "can't be loaded" if node.layer.installed else "isn't installed"
        lacking = f"“{node.name}” is a layer of the kind “{node.layer.kind}”, which {state}."
        return [Problem(node.id, f"{lacking} {node.layer.reason}")]
    wires = graph.wires_into(node.id)
    ports = node.layer.input_ports
    if len(wires) < len(ports):
        wired = {wire.target_port for wire in wires}
        loose = [port.name for number, port in enumerate(ports) if number not in wired]
        where = f" at {', '.join(loose)}" if len(ports) > 1 else ""
        return [Problem(node.id, f"Nothing feeds “{node.name}”{where}. Draw a wire to it from another layer.")]
    if any(wire.source not in facts for wire in wires):
        return []
    inputs = tuple(facts[wire.source].values[wire.source_port] for wire in wires)
    first = len(builder.operations)
    try:
        values = lower_layer(builder, node, inputs)
    except LayerFaultError as fault:
        return [Problem(node.id, f"“{node.name}” has a fault in the code of {type(node.layer).__name__}: {fault}")]
    except MismatchError as mismatch:
        wire = wires[mismatch.port]
        gives = f"“{graph.node(wire.source).name}” gives {format_shape(inputs[mismatch.port].shape)}"
        return [Problem(node.id, f"{gives}, but “{node.name}” {mismatch}", wire=wire)]
    if isinstance(node.layer, Output):
        values = (builder.objectives[-1].prediction,)
    cost = sum(operation.multiply_adds for operation in builder.operations[first:])
    facts[node.id] = LayerFacts(inputs, values, tuple(builder.weights), cost)
    return [Problem(node.id, message, "advice") for message in builder.advice]
