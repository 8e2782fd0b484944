"""Changing a network's ends to suit a data set."""

import math
from collections.abc import Iterator

from layerloom.core.arrays import Shape
from layerloom.core.data.fitting import EIGHT_BIT
from layerloom.core.data.schema import Scaling, Schema, TargetSchema
from layerloom.core.graph.data_fit import bind, bind_targets, ends_of
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.heads import fitted_to_boxes
from layerloom.core.graph.parts import Node
from layerloom.core.layers.convolution import Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.shapes import Reshape

# Layers of these families give out as many values as they take in.
_KEEP_SIZE = ("Activation", "Regularisation")
_CONVOLUTIONS = (Conv1d, Conv2d, ConvTranspose1d, ConvTranspose2d)


def fit_to_data(graph: Graph, schema: Schema) -> Graph:
    """Sets each input's shape, the size of the last layers before each output, and any loss that doesn't suit.

    A detector gets the data's classes and scale. Its anchors stay, since trained weights depend on them.
    """
    inputs = [node for node in graph.nodes if isinstance(node.layer, Input)]
    for key, source in bind(inputs, schema.inputs).items():
        graph = _fit_input(graph, key, source.shape)
    for key, target in bind_targets(inputs, ends_of(graph.nodes), schema).items():
        if target.boxes:
            graph = fitted_to_boxes(graph, target.boxes)
        elif isinstance(graph.node(key).layer, Output):
            graph = _fit_last_layers(_fit_loss(graph, key, target), key, target.shape)
    return graph


def _fit_input(graph: Graph, key: str, shape: Shape) -> Graph:
    layer = graph.node(key).layer
    assert isinstance(layer, Input)
    # A network for windows goes on getting windows, though they were read as grey pictures.
    if len(layer.shape) == 2 and shape[:-2] == (1,):
        shape = shape[1:]
    return graph.replace_layer(key, layer.replace(shape=shape))


def _fit_loss(graph: Graph, key: str, target: TargetSchema) -> Graph:
    output = graph.node(key).layer
    assert isinstance(output, Output)
    if target.classes:
        # On classes, a loss of distances aims at the ends of the last activation's range, so it needs one.
        squashed = any(graph.node(wire.source).layer.family == "Activation" for wire in graph.wires_into(key))
        if not (squashed or output.loss.endswith("cross-entropy")):
            output = output.replace(loss="cross-entropy")
    else:
        may_be_shares = target.scaling in (Scaling(), EIGHT_BIT)
        if output.loss == "cross-entropy" or (output.loss == "binary-cross-entropy" and not may_be_shares):
            output = output.replace(loss="mse")
    if isinstance(output.class_weights, tuple) and len(output.class_weights) != len(target.classes or ()):
        output = output.replace(class_weights="equal")
    return graph.replace_layer(key, output)


def _fit_last_layers(graph: Graph, key: str, shape: Shape) -> Graph:
    for node in _upstream(graph, key):
        layer = node.layer
        if isinstance(layer, Dense):
            by_row = layer.last_axis and len(shape) > 1
            return graph.replace_layer(node.id, layer.replace(units=shape[-1] if by_row else math.prod(shape)))
        if isinstance(layer, _CONVOLUTIONS) and len(shape) == layer.axes + 1:
            return graph.replace_layer(node.id, layer.replace(channels=shape[0]))
        if isinstance(layer, Reshape) and -1 not in layer.shape:
            graph = graph.replace_layer(node.id, layer.replace(shape=shape))
            shape = (math.prod(shape),)
        elif layer.family not in _KEEP_SIZE:
            break
    return graph


def _upstream(graph: Graph, key: str) -> Iterator[Node]:
    """The layers before this one, nearest first, as far as they form a chain."""
    while len(wires := graph.wires_into(key)) == 1:
        key = wires[0].source
        yield graph.node(key)
