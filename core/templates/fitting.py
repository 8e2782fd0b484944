"""Changing a network's ends to suit a data set."""

import math

from layerloom.core.data.schema import Schema
from layerloom.core.graph.data_fit import bind
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output

# Layers of these families give out as many values as they take in.
_KEEP_SIZE = ("Activation", "Regularisation")


def fit_to_data(graph: Graph, schema: Schema) -> Graph:
    """Sets each input's shape, each output's loss, and the size of the dense layer that feeds it, if one does."""
    inputs = [node for node in graph.nodes if isinstance(node.layer, Input)]
    outputs = [node for node in graph.nodes if isinstance(node.layer, Output)]
    for key, source in bind(inputs, schema.inputs).items():
        graph = graph.replace_layer(key, graph.node(key).layer.replace(shape=source.shape))
    for key, target in bind(outputs, schema.targets).items():
        loss = "cross-entropy" if target.classes else "mse"
        graph = graph.replace_layer(key, graph.node(key).layer.replace(loss=loss))
        if last := _last_dense(graph, key):
            graph = graph.replace_layer(last.id, last.layer.replace(units=math.prod(target.shape)))
    return graph


def _last_dense(graph: Graph, key: str) -> Node | None:
    while len(wires := graph.wires_into(key)) == 1:
        node = graph.node(wires[0].source)
        if isinstance(node.layer, Dense):
            return node
        if node.layer.family not in _KEEP_SIZE:
            break
        key = node.id
    return None
