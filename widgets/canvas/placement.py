"""Positions for layers that have none."""

import math
from collections import defaultdict
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.graph.traverse import execution_order
from layerloom.core.layers.base import Layer
from layerloom.core.project import Project
from layerloom.widgets.canvas.geometry import COLUMN_PITCH, LAYER_HEIGHT, ROW_GAP, layer_box

FEWEST_COLUMNS = 5


def placed(project: Project) -> Project:
    """The project with a position for every layer. New ones go below the rest, and read like lines of text."""
    if all(node.id in project.positions for node in project.graph.nodes):
        return project
    positions = dict(project.positions)
    taken = _boxes(project)
    left = min((box.left() for box in taken), default=0.0)
    top = max((box.bottom() + ROW_GAP for box in taken), default=0.0)
    columns = _columns(project)
    per_row = max(FEWEST_COLUMNS, math.ceil(math.sqrt(1.5 * len(columns))))
    for first in range(0, len(columns), per_row):
        bottom = top
        for number, column in enumerate(columns[first : first + per_row]):
            y = top
            for node in column:
                positions[node.id] = (left + number * COLUMN_PITCH, y)
                y += layer_box(node.layer).height() + ROW_GAP
            bottom = max(bottom, y)
        top = bottom
    return replace(project, positions=positions)


def rearranged(project: Project) -> Project:
    return placed(replace(project, positions={}))


def free_spot(project: Project, layer: Layer, wanted: QPointF, within: QRectF) -> QPointF:
    """The first place from `wanted` on, in reading order, where the layer covers no other."""
    taken = [box.adjusted(-20, -20, 20, 20) for box in _boxes(project)]
    box = layer_box(layer).translated(wanted)
    while True:
        if box.right() > within.right():
            columns_back = max(0, (box.left() - within.left()) // COLUMN_PITCH)
            box.translate(-columns_back * COLUMN_PITCH, LAYER_HEIGHT + ROW_GAP)
        if not any(box.intersects(other) for other in taken):
            return box.topLeft()
        box.translate(COLUMN_PITCH, 0)


def _boxes(project: Project) -> list[QRectF]:
    nodes = [node for node in project.graph.nodes if node.id in project.positions]
    return [layer_box(node.layer).translated(*project.positions[node.id]) for node in nodes]


def _columns(project: Project) -> list[list[Node]]:
    """The unplaced layers, by their longest distance from a start."""
    columns = defaultdict(list)
    for layer, depth in depths(project.graph).items():
        if layer not in project.positions:
            columns[depth].append(project.graph.node(layer))
    return [columns[depth] for depth in sorted(columns)]


def depths(graph: Graph) -> dict[str, int]:
    """Each layer's longest distance from a start, in the order that they run."""
    found: dict[str, int] = {}
    for node in execution_order(graph):
        found[node.id] = max((found[wire.source] + 1 for wire in graph.wires_into(node.id)), default=0)
    return found
