"""Designs that train, but are seldom what was meant."""

import math
from collections.abc import Iterator, Mapping, Sequence

from layerloom.core.data.schema import Scaling, Schema, TargetSchema
from layerloom.core.graph.data_fit import bind_targets, ends_of, layers_of
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.learning_advice import learning_advice
from layerloom.core.graph.parts import Node
from layerloom.core.graph.problems import Problem
from layerloom.core.graph.recording import LayerFacts
from layerloom.core.layers.activations import Activation, Identity, Sigmoid, Softmax
from layerloom.core.layers.arithmetic import Scale
from layerloom.core.layers.convolution import Conv1d, Conv2d, Convolution
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.merges import Merge
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.layers.shapes import Flatten, Permute, Reshape

_LINEAR = frozenset({Dense, Conv1d, Conv2d})
_KEEP_VALUES = frozenset({Flatten, Reshape, Permute, Identity, Dropout})
_KEEP_LINES = _KEEP_VALUES | {Scale, BatchNorm}


def advice_on(
    graph: Graph, nodes: Sequence[Node], facts: Mapping[str, LayerFacts], schema: Schema | None
) -> Iterator[Problem]:
    """`nodes` are the layers of the network."""
    for node in nodes:
        if type(node.layer) in _LINEAR and node.id in facts:
            first = linear_run(graph, node)
            if first and _adds_nothing(graph, first[-1], node, facts):
                message = (
                    f"“{first[-1].name}” and “{node.name}” have no activation between them, so together they can learn "
                    "no more than one layer can. Put a ReLU between them."
                )
                yield Problem(node.id, message, "advice", graph.wiring.into[node.id][0], "linear-pair")
    yield from learning_advice(graph, [node for node in nodes if node.id in facts])
    outputs = layers_of(nodes, Output)
    targets = bind_targets(layers_of(nodes, Input), ends_of(nodes), schema) if schema else {}
    for node in outputs:
        if node.id in facts:
            yield from _on_ending(graph, node, facts, targets.get(node.id))


def upstream(graph: Graph, key: str) -> Iterator[Node]:
    """The layers before this one, nearest first, as far as each has one wire in."""
    while len(wires := graph.wiring.into[key]) == 1:
        key = wires[0].source
        yield graph.wiring.nodes[key]


def linear_run(graph: Graph, second: Node) -> list[Node]:
    """The layers back to a linear one that feeds only this, with no bend on the way. Empty if there is none."""
    run = []
    for node in upstream(graph, second.id):
        run.append(node)
        if len(graph.wiring.out_of[node.id]) > 1:
            break
        if type(node.layer) in _LINEAR:
            return run
        if type(node.layer) not in _KEEP_LINES:
            break
    return []


def _adds_nothing(graph: Graph, first: Node, second: Node, facts: Mapping[str, LayerFacts]) -> bool:
    """False for the pairs that are drawn on purpose: frozen, separable, factorised, a bottleneck or a projection."""
    a, b = first.layer, second.layer
    if a.frozen or b.frozen or any(isinstance(each, Convolution) and _is_partial(each) for each in (a, b)):
        return False
    (before,), (between,), (after,) = facts[first.id].inputs, facts[first.id].values, facts[second.id].values
    if isinstance(b, Convolution):
        if not isinstance(a, Convolution) or (b.kernel == 1 and _leads_to_merge(graph, second)):
            return False
        return between.shape[0] >= min(before.shape[0], after.shape[0])
    assert isinstance(b, Dense)
    if isinstance(a, Dense) and a.last_axis != b.last_axis and len(between.shape) > 1:
        return False
    if b.last_axis and facts[second.id].inputs[0].shape != between.shape:
        return False  # they mix different axes
    return between.size >= min(before.size, after.size)


def _is_partial(layer: Convolution) -> bool:
    """Whether it covers only some channels, or only one direction."""
    one_way = isinstance(layer.kernel, tuple) and 1 in layer.kernel
    return layer.groups != 1 or layer.table != "all" or one_way


def _leads_to_merge(graph: Graph, node: Node) -> bool:
    after = [graph.wiring.nodes[wire.target] for wire in graph.wiring.out_of[node.id]]
    return any(
        isinstance(each.layer, Merge) or (type(each.layer) is BatchNorm and _leads_to_merge(graph, each))
        for each in after
    )


def _on_ending(
    graph: Graph, node: Node, facts: Mapping[str, LayerFacts], target: TargetSchema | None
) -> Iterator[Problem]:
    output = node.layer
    assert isinstance(output, Output)
    last: Node | None = None
    direct = True  # whether the loss can look through the last activation, to the scores before it
    for each in upstream(graph, node.id):
        layer = each.layer
        if isinstance(layer, Dropout) and layer.rate:
            message = (
                f"“{each.name}” drops parts of the network's answer, which no later layer can make up for. "
                "Dropout belongs before the last layer that has weights."
            )
            yield Problem(each.id, message, "advice", cause="last-dropout")
            direct = direct and last is not None
        elif type(layer) in _KEEP_VALUES:
            x, y = facts[each.id].inputs[0], facts[each.id].values[0]
            same = type(layer) is not Permute and (x.shape == y.shape or x.shape[0] == x.size == y.shape[0])
            direct = direct and (same or last is not None)
        elif isinstance(layer, Activation):
            last = last or each
        else:
            break
    if last and (reason := _unsuited(last, output, facts[last.id], target, direct=direct)):
        yield Problem(last.id, reason, "advice", cause="last-activation")
    squashed = last is not None and isinstance(last.layer, Activation) and last.layer.reach[1] <= 1
    if target and target.classes and not (squashed or output.loss.endswith("cross-entropy")):
        message = (
            f"The data's targets are classes, but “{node.name}” uses {output.loss}, which suits numbers. "
            "Cross-entropy learns classes faster, and gives probabilities."
        )
        yield Problem(node.id, message, "advice", cause="distance-on-classes")


def _unsuited(last: Node, output: Output, facts: LayerFacts, target: TargetSchema | None, *, direct: bool) -> str:
    """Why the last activation doesn't suit the loss or the target, or ""."""
    layer, name = last.layer, f"“{last.name}”"
    assert isinstance(layer, Activation)
    low, high = layer.reach
    if low == -math.inf:
        return ""
    gives = f"{name} gives only values " + (f"from {low:g} to {high:g}" if high < math.inf else f"of {low:g} or more")
    gives = gives.replace("from -", "from −")
    if isinstance(layer, Softmax) and facts.shapes[0][layer.axis] == 1:
        return f"{name} is a softmax over one value, so it always gives 1 and nothing can be learnt. Remove it."
    if output.loss == "cross-entropy" and isinstance(layer, Softmax):
        if direct:
            return f"{name} isn't needed: cross-entropy turns scores into probabilities itself. It does no harm here."
        return (
            f"Cross-entropy applies a softmax itself, so after {name} there are two, which slows learning. Remove it."
        )
    if output.loss.endswith("cross-entropy"):
        if output.loss == "binary-cross-entropy" and direct and isinstance(layer, Sigmoid | Softmax):
            return ""
        return f"{gives}, but {output.loss} needs scores that are free to be any number. Remove it."
    if target and not target.classes and target.beyond_unit:
        # Standardised targets have mean 0 and spread 1. Of others, all that is known is that they leave 0 to 1.
        standardised = target.scaling != Scaling()
        if (low, high) == (0, 1) or (standardised and (low == 0 or high <= 1)):
            how = ", once they are standardised" if standardised else ""
            return f"{gives}, but some targets lie outside that{how}, and so can't be reached. Remove it."
    return ""
