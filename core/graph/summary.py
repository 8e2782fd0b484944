"""Each layer's shape and costs, as the rows of a table."""

from collections.abc import Mapping
from dataclasses import dataclass

from layerloom.core.arrays import Shape
from layerloom.core.graph.analysis import Analysis, LayerFacts
from layerloom.core.graph.parts import Node
from layerloom.core.graph.receptive_field import receptive_fields


@dataclass(frozen=True)
class LayerRow:
    """`shape` is None until the layer gets an input that fits. `memory` is as `layer_bytes` counts it."""

    node: Node
    shape: Shape | None = None
    parameters: int = 0
    multiply_adds: int = 0
    memory: int = 0
    receptive_field: Shape | None = None


def summarise(analysis: Analysis, itemsize: int = 4, fields: Mapping[str, Shape] | None = None) -> list[LayerRow]:
    """In the order that the layers run. `fields` are the receptive fields, if they have been worked out already."""
    fields = receptive_fields(analysis) if fields is None else fields
    return [
        LayerRow(
            node,
            facts.shapes[0],
            facts.parameters,
            facts.multiply_adds,
            layer_bytes(facts, itemsize),
            fields.get(node.id),
        )
        if (facts := analysis.facts.get(node.id))
        else LayerRow(node)
        for node in analysis.order
    ]


def layer_bytes(facts: LayerFacts, itemsize: int = 4) -> int:
    """Its weights, and its outputs for one sample."""
    return itemsize * (facts.stored + sum(value.size for value in facts.values))
