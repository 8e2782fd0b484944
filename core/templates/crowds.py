"""Letting a new detector give as many boxes as its data's pictures call for."""

import math

import numpy as np

from layerloom.core.data.dataset import Dataset
from layerloom.core.graph.graph import Graph
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposals import GenerateProposals

_SPARE, _ROUNDING = 2, 100


def with_room_for_crowds(graph: Graph, data: Dataset) -> Graph:
    """Raises each limit on a picture's boxes to twice those of the fullest training picture. A count must not stop."""
    if not data.schema.boxes:
        return graph
    classes = np.asarray(data.train.targets[data.schema.targets[0].name])[data.train.rows, :, 0]
    needed = _ROUNDING * math.ceil(_SPARE * int((classes >= 0).sum(1).max(initial=0)) / _ROUNDING)
    for node in graph.nodes:
        if isinstance(node.layer, YoloLoss) and node.layer.most < needed:
            graph = graph.replace_layer(node.id, node.layer.replace(most=needed))
        elif isinstance(node.layer, GenerateProposals) and 0 < node.layer.post_nms_top_n < needed:
            graph = graph.replace_layer(node.id, node.layer.replace(post_nms_top_n=needed))
    return graph
