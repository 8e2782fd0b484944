"""Fitting a detector's anchors to its data."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.detection import Anchors
from layerloom.core.program.boxes.clustering import box_sizes, clustered, mean_fit


@dataclass(frozen=True)
class AnchorFit:
    """`before` and `after` say how much a box overlaps the anchor that is most like it, on average."""

    graph: Graph
    before: float
    after: float


def training_boxes(data: Dataset) -> Array:
    """Rows of class and corners. Data without boxes has none."""
    if not data.schema.boxes:
        return np.zeros((0, 5))
    return np.asarray(data.train.targets[data.schema.targets[0].name][data.train.rows]).reshape(-1, 5)


def fit_anchors(graph: Graph, data: Dataset) -> Graph:
    """Sets the sizes of every Anchors layer by k-means on the training boxes, if there are any of both."""
    fits = any(isinstance(node.layer, Anchors) for node in graph.nodes) and len(box_sizes(training_boxes(data)))
    return anchor_fit(graph, data).graph if fits else graph


def anchor_fit(graph: Graph, data: Dataset) -> AnchorFit:
    """Layers that feed one layer share out one set of anchors, and the finest map gets the smallest."""
    boxes = training_boxes(data)
    if not len(sizes := box_sizes(boxes)):
        raise LayerloomError("The training data has no boxes to fit the anchors to. Choose pictures with boxes.")
    analysis, before = analyse(graph), _all_sizes(graph)
    groups: dict[str, list[tuple[int, str, Anchors]]] = {}
    for node in graph.nodes:
        if isinstance(node.layer, Anchors):
            shape = (analysis.arriving(node.id) or [()])[0]
            reader = next((wire.target for wire in graph.wires_out_of(node.id)), node.id)
            groups.setdefault(reader, []).append((int(np.prod(shape[1:])), node.id, node.layer))
    for group in groups.values():
        found = clustered(boxes, sum(layer.count for _, _, layer in group))
        for _, key, layer in sorted(group, key=lambda member: -member[0]):
            graph, found = graph.replace_layer(key, layer.with_sizes(found[: layer.count])), found[layer.count :]
    return AnchorFit(graph, mean_fit(before, sizes), mean_fit(_all_sizes(graph), sizes))


def _all_sizes(graph: Graph) -> Array:
    return np.reshape(
        [size for node in graph.nodes if isinstance(node.layer, Anchors) for size in node.layer.sizes], (-1, 2)
    )
