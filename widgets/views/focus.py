"""Which layer the views show, and how the data reaches it."""

import math
from collections.abc import Sequence

from layerloom.core.arrays import Shape
from layerloom.core.data.schema import Schema
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind


def default_layer(analysis: Analysis) -> str | None:
    """The first layer that has filters or a matrix, or else any weights, or else the first whose shapes are known."""
    known = [node.id for node in (*analysis.network, *analysis.order) if node.id in analysis.facts]

    def interest(layer: str) -> int:
        return max((1 + (len(weight.shape) > 1) for weight in analysis.facts[layer].weights), default=0)

    return max(known, key=interest, default=None)


def main_layer(analysis: Analysis, layers: Sequence[str]) -> str | None:
    """Of a block or a selection, the first with the most weights: a block's attention, say, and not its norm."""

    def size(layer: str) -> int:
        return sum(weight.size for weight in analysis.facts[layer].weights) if layer in analysis.facts else 0

    return max(layers, key=size, default=None)


def sample_shape(analysis: Analysis, layer: str, schema: Schema | None) -> Shape | None:
    """The shape that the sample had before it was flattened for this layer; None if weights or a merge lie between."""
    wires = analysis.graph.wires_into(layer)
    if len(wires) != 1:
        return None
    shapes = [analysis.facts[layer].inputs[0].shape]
    while wires:
        layer = wires[0].source
        facts, wires = analysis.facts[layer], analysis.graph.wires_into(layer)
        # Vectors, such as a norm layer's, scale each value where it lies, so the sample keeps its looks.
        if len(wires) > 1 or any(len(weight.shape) > 1 for weight in facts.weights):
            return None
        shapes += [value.shape for value in facts.inputs]
    if schema and (source := bind(analysis.inputs, schema.inputs).get(layer)):
        shapes.append(source.shape)
    return next((shape for shape in shapes if len(shape) > 1 and math.prod(shape) == math.prod(shapes[0])), shapes[0])


def last_hidden_layer(analysis: Analysis) -> str | None:
    """The layer that feeds the last one with weights, unless that is the input."""
    weighted = [node.id for node in analysis.network if node.id in analysis.facts and analysis.facts[node.id].weights]
    return analysis.graph.wires_into(weighted[-1])[0].source if len(weighted) > 1 else None
