"""Ideas for following advice."""

import math
import string
from collections.abc import Iterator

from layerloom.core.graph.advice import linear_run, upstream
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.graph import Graph, free_name
from layerloom.core.graph.learning_advice import sigmoid_stack
from layerloom.core.graph.mending.adapting import keeping_size, size
from layerloom.core.graph.mending.edits import Idea, bypassed, insertion, removal, rewired, setting
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.pooling import Pool


def for_unwanted(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    yield removal(analysis.graph, analysis.graph.node(str(problem.layer)))


def for_last_dropout(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph = analysis.graph
    node = graph.node(str(problem.layer))
    learner = next((each for each in upstream(graph, node.id) if analysis.facts[each.id].weights), None)

    def moved(target: str) -> Graph:
        rest = bypassed(graph, node)
        wire = rest.wires_into(target)[0]
        fed = Graph((*rest.nodes, node), rest.wires).connect(wire.source, node.id, wire.source_port)
        return rewired(fed, wire, node.id)

    if learner:
        yield Idea("move", f"Move “{node.name}” before “{learner.name}”", lambda: moved(learner.id))
    yield removal(graph, node)


def for_linear_pair(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph = analysis.graph
    run = linear_run(graph, graph.node(str(problem.layer)))
    # An activation goes after a normalisation, and before anything else.
    last = next((node for node in run if node.layer.family == "Normalisation"), run[-1])
    wire = graph.wires_out_of(last.id)[0]
    yield insertion(graph, wire, "activation", f"Insert a ReLU after “{last.name}”", lambda: [ReLU()])
    yield removal(graph, run[-1])


def for_equal_weights(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    node = analysis.graph.node(str(problem.layer))
    title = f"Start “{node.name}” at random"
    yield setting(analysis.graph, node, "start", title, weight_init="xavier", weight_scale="auto")


def for_sigmoid_stack(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    sigmoids = sigmoid_stack(analysis.graph, analysis.graph.node(str(problem.layer)))

    def rectified() -> Graph:
        graph = analysis.graph
        for node in sigmoids:
            graph = graph.replace_layer(node.id, ReLU())
            if node.name.rstrip(string.digits) == node.layer.kind:  # a name that the user gave stays
                graph = graph.rename(node.id, free_name(ReLU(), {each.name for each in graph.nodes}))
        return graph

    yield Idea("activation", f"Make the {len(sigmoids):,} sigmoids ReLUs", rectified)


def for_remark(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    """Of the built-in layers only pools remark, on pixels that no window reaches."""
    graph = analysis.graph
    node = graph.node(str(problem.layer))
    if not isinstance(layer := node.layer, Pool):
        return
    if "round_up" in layer.settings():
        yield setting(graph, node, "round-up", "Keep the last, partial window", round_up=True)
    space = analysis.facts[node.id].inputs[0].shape[1:]
    axes = zip(space, layer.per_axis(layer.window), layer.steps, strict=True)
    padding = [math.ceil(-(length - window) % step / 2) for length, window, step in axes]
    yield setting(graph, node, "pad", f"Pad “{node.name}” to use every pixel", padding=size(padding))
    yield from keeping_size(graph, graph.wires_into(node.id)[0])
