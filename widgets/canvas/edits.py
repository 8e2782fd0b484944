"""What each gesture does to a project.

Each fixes the automatic positions first, so that no layer jumps because another changed.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from layerloom.core.graph.graph import Graph, judge_connection
from layerloom.core.graph.parts import Wire
from layerloom.core.layers.base import Layer
from layerloom.core.layers.weighted import Weighted
from layerloom.core.project import Project
from layerloom.widgets.canvas.placement import placed


def add_layer(project: Project, layer: Layer, position: tuple[float, float]) -> Project:
    graph = project.graph.add(layer)
    return replace(project, graph=graph, positions={**placed(project).positions, graph.nodes[-1].id: position})


def move_layers(project: Project, positions: Mapping[str, tuple[float, float]]) -> Project:
    return replace(project, positions={**placed(project).positions, **positions})


def delete(project: Project, layers: Collection[str], wires: Collection[Wire] = ()) -> Project:
    graph = project.graph.disconnect(*wires).remove(*layers)
    positions = {layer: position for layer, position in placed(project).positions.items() if layer in graph}
    return replace(project, graph=graph, positions=positions)


def toggle_frozen(project: Project, layers: Collection[str]) -> Project:
    """Freezes those of the layers that have weights, or unfreezes them if they all are frozen."""
    graph = project.graph
    weighted = {layer: each for layer in layers if isinstance(each := graph.node(layer).layer, Weighted)}
    trainable = all(each.frozen for each in weighted.values())
    for layer, each in weighted.items():
        graph = graph.replace_layer(layer, each.replace(trainable=trainable))
    return replace(placed(project), graph=graph)


def judge_wire(graph: Graph, wire: Wire) -> str | None:
    """Why the wire can't take the place of whatever feeds its input."""
    return judge_connection(_vacated(graph, wire), wire)


def add_wire(project: Project, wire: Wire) -> Project:
    if wire in project.graph.wires:
        return project
    graph = _vacated(project.graph, wire).connect(wire.source, wire.target, wire.source_port, wire.target_port)
    return replace(placed(project), graph=graph)


def _vacated(graph: Graph, wire: Wire) -> Graph:
    rivals = [other for other in graph.wires_into(wire.target) if other.target_port == wire.target_port]
    return graph.disconnect(*rivals) if rivals else graph
