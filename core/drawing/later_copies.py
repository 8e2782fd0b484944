"""The second copy of a block gets what the first gives, which may not be the shape that the block was drawn for."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from layerloom.core.drawing.edits import delete
from layerloom.core.drawing.outline import End, consumers, feeder, in_order, sockets
from layerloom.core.errors import SettingError
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.convolution import Convolution
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.merges import Add
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.shapes import Flatten, Permute, Reshape
from layerloom.core.project import Project


def suited(project: Project, first: Sequence[str], second: Sequence[str]) -> Project:
    """Changes the second copy to suit what arrives. Both list their layers in the same order."""
    graph, analysis = project.graph, analyse(project.graph)
    before, source = (feeder(graph, sockets(graph, copy).inputs[0][0]) for copy in (first, second))
    if before is None or source is None or not all(layer in analysis.facts for layer in first):
        return project
    was, now = (analysis.facts[layer].shapes[port] for layer, port in (before, source))
    if was == now:
        return project
    originals = dict(zip(second, first, strict=True))
    if len(was) != len(now):
        lead = list(takewhile(lambda key: _rearranges(graph, key), in_order(graph, second)))
        if 0 < len(lead) < len(second) and len(analysis.facts[originals[lead[-1]]].shapes[0]) == len(now):
            project = delete(project, lead)
    for trial in (_as_in_a_stage(project, second, source), project):
        after = _with_depthwise_channels(analyse(trial.graph, previous=analysis), originals)
        if all(layer in after.facts for layer in second if layer in after.graph):
            return replace(trial, graph=after.graph)
    return project


def _as_in_a_stage(project: Project, copy: Sequence[str], source: End) -> Project:
    """In a stage of a ResNet or a MobileNet, only the first block has a stride, or a projection on its shortcut."""
    graph = project.graph
    nodes = [graph.node(key) for key in copy if key in graph]
    if not any(isinstance(node.layer, Add) or _is_depthwise(graph, node.id) for node in nodes):
        return project
    for node in nodes:
        if isinstance(node.layer, Convolution) and node.layer.stride != 1:
            graph = graph.replace_layer(node.id, node.layer.replace(stride=1))
    projections = [way for layer, _ in consumers(graph, source) if (way := _projection(graph, layer, copy))]
    return delete(replace(project, graph=graph), projections[-1] if projections else ())


def _projection(graph: Graph, start: str, copy: Sequence[str]) -> list[str]:
    """The layers from `start` to an Add, if they only mix channels and normalise."""
    layer, way = graph.node(start).layer, [start]
    if isinstance(layer, Dense) or (isinstance(layer, Convolution) and set(layer.per_axis(layer.kernel)) == {1}):
        while len(onward := graph.wires_out_of(way[-1])) == 1 and onward[0].target in copy:
            following = graph.node(onward[0].target)
            if isinstance(following.layer, Add):
                return way if all(wire.source in copy for wire in graph.wires_into(following.id)) else []
            if not isinstance(following.layer, BatchNorm):
                break
            way.append(following.id)
    return []


def _with_depthwise_channels(analysis: Analysis, originals: dict[str, str]) -> Analysis:
    """Each depthwise convolution keeps its number of filters for each channel that arrives."""
    graph = analysis.graph
    for key in in_order(graph, [key for key in originals if key in graph and _is_depthwise(graph, key)]):
        if arriving := analysis.arriving(key):
            original = analysis.facts[originals[key]]
            channels = original.shapes[0][0] // original.inputs[0].shape[0] * arriving[0][0]
            try:
                graph = graph.replace_layer(key, graph.node(key).layer.replace(channels=channels))
            except SettingError:
                break
            analysis = analyse(graph, previous=analysis)
    return analysis


def _is_depthwise(graph: Graph, key: str) -> bool:
    layer = graph.node(key).layer
    return isinstance(layer, Convolution) and layer.groups == "depthwise"


def _rearranges(graph: Graph, key: str) -> bool:
    return isinstance(graph.node(key).layer, Reshape | Permute | Flatten)
