"""What a network answers for one sample, and which parts of the sample the answer rests on."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.operations.copies import Permuting
from layerloom.core.program.operations.products import Convolve
from layerloom.core.program.values import Value
from layerloom.core.results.network import Network, Question, Runner
from layerloom.core.results.numbers import MOST_VALUES


@dataclass(frozen=True)
class Method:
    """Grad-CAM at a layer, saliency at an input layer, or a comparison of a large output with its target."""

    kind: Literal["grad-cam", "saliency", "comparison"]
    layer: str


@dataclass(frozen=True, eq=False)
class Evidence:
    """`sample` is the raw array of `source`. `prediction` and `truth` are in the target's own units.

    `heat` explains the class or value numbered `explained`, or with None the mean of a large output. Grad-CAM's has
    the sample's height and width, or its length. Saliency's is the gradient, in the sample's shape.
    `grid` is the extent of Grad-CAM's map before it was stretched.
    """

    question: Question
    method: Method
    source: InputSchema
    sample: Array
    prediction: Array
    truth: Array | None
    explained: int | None
    heat: Array | None
    grid: Shape = ()


def is_large(question: Question) -> bool:
    """Whether the output is looked at as a whole, and not value by value."""
    return not question.classes and math.prod(question.target.shape) > MOST_VALUES


def is_picture(shape: Shape) -> bool:
    return len(shape) == 3 and min(shape[1:]) > 1


def methods_for(network: Network, question: Question) -> list[Method]:
    """The best comes first: for a convolutional classifier, Grad-CAM at the end of its last convolutional stage."""
    analysis = network.analysis
    used = {operation.layer for operation in analysis.program().operations_for([question.objective.scores])}
    stages = [
        layer
        for layer, origin in _map_origins(analysis).items()
        if layer in used and _lies_over(analysis.facts[layer].shapes[0], network.sources[origin].shape)
    ]
    methods = [Method("grad-cam", layer) for layer in reversed(stages)]
    if last := next((each.layer for each in methods if _convolves(analysis, each.layer)), None):
        extent = analysis.facts[last].shapes[0][1:]
        methods.sort(key=lambda each: analysis.facts[each.layer].shapes[0][1:] != extent)
    methods += [Method("saliency", node.id) for node in analysis.inputs]
    return [Method("comparison", analysis.inputs[0].id), *methods] if is_large(question) else methods


def find_evidence(
    runner: Runner,
    network: Network,
    question: Question,
    split: Split,
    index: int,
    method: Method,
    explained: int | None = None,
) -> Evidence:
    """Unless told which, it explains the class that the network answers, or the first value."""
    rows, first = split.rows[[index]], np.arange(1)
    engine, feed, objective = runner.engine(network), network.feed(split, rows), question.objective
    prediction = question.in_own_units(engine.forward(feed, first, [objective.prediction])[0][0])[0]
    source = network.sources[_map_origins(network.analysis).get(method.layer, method.layer)]
    sample = np.asarray(split.inputs[source.name][rows]).reshape(source.shape)
    if not all(np.isfinite(numbers.array).all() for numbers in feed.inputs.values()):
        prediction = np.full_like(prediction, np.nan)  # a ReLU can turn such an input into an answer that looks sound
    if explained is None and not is_large(question):
        explained = int(prediction.argmax()) if question.classes else 0
    heat: Array | None = None
    grid: Shape = ()
    if method.kind != "comparison" and np.isfinite(prediction).all():
        value = network.analysis.facts[method.layer].values[0]
        trace = engine.trace(feed, first, [value], {objective.scores: _seed(question, objective.scores, explained)})
        maps, gradient = trace.values[value][0], trace.gradients[value][0]
        if method.kind == "saliency":
            heat = gradient.reshape(source.shape)
        else:
            heat, grid = enlarged(grad_cam(maps, gradient), extent_of(source.shape)), maps.shape[1:]
    truth = None if (truths := question.truth(split, rows)) is None else truths[0]
    return Evidence(question, method, source, sample, prediction, truth, explained, heat, grid)


def grad_cam(maps: Array, gradient: Array) -> Array:
    """The channels added up, each weighted by its mean gradient, less whatever speaks against the class."""
    weights = gradient.reshape(len(gradient), -1).mean(1)
    return np.asarray(np.maximum(np.tensordot(weights, maps, 1), 0))


def enlarged(heat: Array, extent: Shape) -> Array:
    """Linear interpolation along each axis, with the cells' centres spread evenly."""
    for axis, length in enumerate(extent):
        have = heat.shape[axis]
        places = np.clip((np.arange(length) + 0.5) * have / length - 0.5, 0, have - 1)
        below = places.astype(np.intp)
        share = (places - below).reshape(-1, *(1,) * (heat.ndim - axis - 1))
        heat = heat.take(below, axis) * (1 - share) + heat.take(np.minimum(below + 1, have - 1), axis) * share
    return heat


def extent_of(shape: Shape) -> Shape:
    """A picture's height and width, or a signal's length. Time is as good as always the longer axis."""
    return shape[1:] if is_picture(shape) else (max(shape),)


def _seed(question: Question, scores: Value, explained: int | None) -> Array:
    """Picks one score, before any softmax. A number counts in its own units."""
    seed = np.full(scores.size, 1 / scores.size) if explained is None else np.arange(scores.size) == explained
    if not question.classes:
        seed = seed / question.target.scaling.spread(question.target.shape)[0].ravel()
    return np.asarray(seed, np.float32).reshape(1, *scores.shape)


def _lies_over(maps: Shape, sample: Shape) -> bool:
    return len(maps) - 1 == len(extent_of(sample))


def _convolves(analysis: Analysis, layer: str) -> bool:
    return any(isinstance(each, Convolve) and each.layer == layer for each in analysis.lowered.operations)


def _map_origins(analysis: Analysis) -> dict[str, str]:
    """The layers that give a convolution's maps, still channels first, each with the input layer that it stems from."""
    operations = analysis.lowered.operations
    convolving = {each.layer for each in operations if isinstance(each, Convolve)}
    permuting = {each.layer for each in operations if isinstance(each, Permuting)}
    origins: dict[str, str] = {}
    maps: dict[str, str] = {}
    for node in analysis.network:
        facts, wires = analysis.facts[node.id], analysis.graph.wires_into(node.id)
        origins[node.id] = origins[wires[0].source] if wires else node.id
        shape = facts.shapes[0]
        carries_on = (
            any(wire.source in maps for wire in wires)
            and node.layer.output_ports
            and node.id not in permuting
            and len(shape) == len(facts.inputs[0].shape)
        )
        if math.prod(shape[1:]) > 1 and (node.id in convolving or carries_on):
            maps[node.id] = origins[node.id]
    return maps
