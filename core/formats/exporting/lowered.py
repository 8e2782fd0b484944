"""A network layer by layer, as the formats that are written from the layers go through it."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import TypeVar

from layerloom.core.formats.exporting.job import Obstacle
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.parts import Node
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.values import Value

Kind = TypeVar("Kind", bound=Operation)


@dataclass(frozen=True, eq=False)
class Lowered:
    """A layer, with the values on its ports and the operations between them."""

    node: Node
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    operations: tuple[Operation, ...]

    def every(self, kind: type[Kind]) -> list[Kind]:
        return [each for each in self.operations if isinstance(each, kind)]

    def first(self, kind: type[Kind]) -> Kind | None:
        return next(iter(self.every(kind)), None)


def lowered_layers(analysis: Analysis) -> list[Lowered]:
    """In the order that they run, less any with no weights that serve the loss alone. There must be no errors."""
    program, own = analysis.program(), defaultdict[str, list[Operation]](list)
    for operation in program.operations:
        own[operation.layer].append(operation)
    wanted = [
        *(each.prediction for each in program.objectives),
        *(each.y for each in program.operations if each.weights),
    ]
    needed, facts = {each.layer for each in program.operations_for(wanted)}, analysis.facts
    return [
        Lowered(node, facts[node.id].inputs, facts[node.id].values, tuple(own[node.id]))
        for node in analysis.network
        if node.id in needed
    ]


def lacking(layers: Sequence[Lowered], known: Container[type[Operation]], title: str) -> list[Obstacle]:
    """The layers that need an operation which a format doesn't know."""
    return [
        Obstacle(layer.node.name, f"{title} has nothing that does what {layer.node.layer.title} does.")
        for layer in layers
        if any(type(each) not in known for each in layer.operations)
    ]
