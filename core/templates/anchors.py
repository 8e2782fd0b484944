"""Fitting a detector's anchors to its data."""

import math
from collections.abc import Iterable

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.layers.detection import Anchors
from layerloom.core.program.boxes.clustering import box_sizes, clustered

_MOST_PICTURES = 1000


def training_boxes(data: Dataset) -> Array:
    """Rows of class and corners, from pictures spread over the training split. Data without boxes has none."""
    if not data.schema.boxes:
        return np.zeros((0, 5))
    rows = data.train.rows[:: math.ceil(len(data.train) / _MOST_PICTURES) or 1]
    boxes = np.asarray(data.train.targets[data.schema.targets[0].name][rows]).reshape(-1, 5)
    return np.asarray(boxes[boxes[:, 0] >= 0])


def anchor_sizes(nodes: Iterable[Node]) -> Array:
    return np.reshape([size for node in nodes if isinstance(node.layer, Anchors) for size in node.layer.sizes], (-1, 2))


def fit_anchors(graph: Graph, data: Dataset) -> Graph:
    """Sets the sizes of every Anchors layer by k-means on the training boxes, if there are any of both.

    Layers that feed one layer share out one set of anchors, and the finest map gets the smallest.
    """
    boxes = training_boxes(data)
    if not (len(box_sizes(boxes)) and len(anchor_sizes(graph.nodes))):
        return graph
    analysis = analyse(graph)
    groups: dict[str, list[tuple[int, str, Anchors]]] = {}
    for node in graph.nodes:
        if isinstance(node.layer, Anchors):
            cells = math.prod((analysis.arriving(node.id) or [()])[0][1:])
            reader = next((wire.target for wire in graph.wires_out_of(node.id)), node.id)
            groups.setdefault(reader, []).append((cells, node.id, node.layer))
    for group in groups.values():
        found = clustered(boxes, sum(layer.count for _, _, layer in group))
        for _, key, layer in sorted(group, key=lambda member: -member[0]):
            graph, found = graph.replace_layer(key, layer.with_sizes(found[: layer.count])), found[layer.count :]
    return graph
