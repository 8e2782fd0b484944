"""Giving a network of one input the data's other inputs too."""

from collections.abc import Sequence

from layerloom.core.data.schema import InputSchema
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.layers.shapes import Flatten
from layerloom.core.templates.sketch import Sketch


def with_inputs(graph: Graph, others: Sequence[InputSchema]) -> Graph:
    """Each goes through a dense layer of its own, and joins the rest just before the last dense layer."""
    cut = max(place for place, node in enumerate(graph.nodes) if isinstance(node.layer, Dense))
    net = Sketch(graph.remove(*(node.id for node in graph.nodes[cut:])))
    if len(net.shape) > 1:
        net.add(Flatten())
    # Otherwise the main branch learns a small set by heart before the others have a say.
    branches = [net.add(Dropout(0.5))]
    for part in others:
        net.graph = net.graph.add(Input(part.shape))
        net.then(Dense(32), ReLU())
        branches.append(net.last)
    net.add(Concat(len(branches)), *branches)
    return net.then(Dense(32), ReLU(), *(node.layer for node in graph.nodes[cut:]))
