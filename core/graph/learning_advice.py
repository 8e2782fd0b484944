"""Designs through which the gradient can do little: units that start as twins, and long rows of sigmoids."""

from collections.abc import Iterator, Sequence

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.activations import Sigmoid
from layerloom.core.layers.convolution import Convolution
from layerloom.core.layers.dense import Dense

MOST_SIGMOIDS = 3


def learning_advice(graph: Graph, nodes: Sequence[Node]) -> Iterator[Problem]:
    for node in nodes:
        if _starts_as_twins(graph, node):
            message = (
                f"“{node.name}” starts with all its weights equal, so its units are copies of each other, "
                "and may stay so. Start them at random."
            )
            yield Problem(node.id, message, "advice", cause="equal-weights")
        elif len(sigmoids := sigmoid_stack(graph, node)) > MOST_SIGMOIDS:
            message = (
                f"Each of {len(sigmoids):,} sigmoids in a row passes back at most a quarter of the gradient, "
                "so the first layers will hardly learn. Use ReLUs."
            )
            yield Problem(node.id, message, "advice", cause="sigmoid-stack")


def sigmoid_stack(graph: Graph, first: Node) -> list[Node]:
    """The sigmoids between layers from this one on. It is empty unless this is the first of its row."""
    if not _is_sigmoid(first) or any(map(_is_sigmoid, _row(graph, first, forwards=False))):
        return []
    stack: list[Node] = []
    waiting = [first]
    for node in _row(graph, first, forwards=True):
        if _is_sigmoid(node):
            waiting.append(node)
        elif _mixes(node):
            stack, waiting = [*stack, *waiting], []
    return stack


def _starts_as_twins(graph: Graph, node: Node) -> bool:
    """A last layer, or the last of a residual branch, is often started at zero on purpose."""
    layer = node.layer
    if not isinstance(layer, Dense | Convolution) or layer.frozen:
        return False
    is_equal = layer.weight_init == "constant" or layer.weight_scale == 0
    units = layer.units if isinstance(layer, Dense) else layer.channels
    return is_equal and units > 1 and any(map(_mixes, _row(graph, node, forwards=True)))


def _row(graph: Graph, node: Node, *, forwards: bool) -> Iterator[Node]:
    """The layers next in line, up to a fork, a merge or a normalisation, any of which revives the gradient."""
    wiring = graph.wiring
    onward, backward = (wiring.out_of, wiring.into) if forwards else (wiring.into, wiring.out_of)
    while len(wires := onward[node.id]) == 1:
        node = wiring.nodes[wires[0].target if forwards else wires[0].source]
        if len(backward[node.id]) > 1 or node.layer.family == "Normalisation":
            return
        yield node


def _is_sigmoid(node: Node) -> bool:
    return isinstance(node.layer, Sigmoid)


def _mixes(node: Node) -> bool:
    return isinstance(node.layer, Dense | Convolution)
