"""Edits to a detector's head, for fixes and for fitting it to data."""

from layerloom.core.data.schema import BoxSchema
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.base import SHAPE_KEEPING
from layerloom.core.layers.convolution import Conv2d, ConvTranspose2d
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposals import GenerateProposals

_HEAD_SCALE = 0.1  # so that every box starts near its anchor


def head_of(channels: int) -> Conv2d:
    return Conv2d(channels, kernel=1, weight_scale=_HEAD_SCALE)


def head_before(graph: Graph, wire: Wire | None) -> Node | None:
    """The convolution that decides a wire's channels, if nothing but anchors depends on them elsewhere."""
    while wire:
        node = graph.node(wire.source)
        readers = [each for each in graph.wiring.out_of[node.id] if each != wire]
        if not all(isinstance(graph.node(each.target).layer, Anchors) for each in readers):
            return None
        if isinstance(node.layer, Conv2d | ConvTranspose2d):
            return node
        wire = graph.wiring.feeder(node.id, 0) if node.layer.family in SHAPE_KEEPING else None
    return None


def with_channels(graph: Graph, wire: Wire, channels: int) -> Graph:
    """Resizes the convolution before the wire, or else puts one on it."""
    if head := head_before(graph, wire):
        return graph.replace_layer(head.id, head.layer.replace(channels=channels))
    graph = graph.disconnect(wire).add(head_of(channels), (wire.source, wire.source_port))
    return graph.connect(graph.nodes[-1].id, wire.target, 0, wire.target_port)


def anchor_count(graph: Graph, key: str, port: int) -> int | None:
    """How many anchors arrive on a port, if they come from an Anchors layer."""
    layer = graph.node(wire.source).layer if (wire := graph.wiring.feeder(key, port)) else None
    return layer.count if isinstance(layer, Anchors) else None


def anchors_beside(graph: Graph, yolo: str) -> int | None:
    """How many anchors a YOLO layer's loss pairs it with."""
    for wire in graph.wiring.out_of[yolo]:
        if isinstance(graph.node(wire.target).layer, YoloLoss) and wire.target_port % 2 == 0:
            return anchor_count(graph, wire.target, wire.target_port + 1)
    return None


def with_classes(graph: Graph, key: str, classes: int, boxes: int | None = None) -> Graph:
    """Sets a YOLO layer's classes, and the channels before it to suit them and its anchors, or so many `boxes`."""
    old, wire = graph.node(key).layer, graph.wiring.feeder(key, 0)
    assert isinstance(old, Yolo)
    new, head = old.replace(classes=classes), head_before(graph, wire)
    has = max(1, round(head.layer.settings()["channels"] / old.box_channels)) if head else Anchors().count
    graph, boxes = graph.replace_layer(key, new), anchors_beside(graph, key) or boxes or has
    return with_channels(graph, wire, boxes * new.box_channels) if wire else graph


def yolos_of(graph: Graph, loss: str) -> list[Node]:
    sources = dict.fromkeys(wire.source for wire in graph.wires_into(loss))
    return [node for key in sources if isinstance((node := graph.node(key)).layer, Yolo)]


def fitted_to_boxes(graph: Graph, boxes: BoxSchema) -> Graph:
    """With the data's classes in every YOLO layer, and its scale in every layer that generates proposals."""
    for node in graph.nodes:
        if isinstance(node.layer, GenerateProposals):
            graph = graph.replace_layer(node.id, node.layer.replace(im_scale=boxes.scale))
        elif isinstance(node.layer, Yolo) and node.layer.classes != len(boxes.classes):
            graph = with_classes(graph, node.id, len(boxes.classes))
    return graph


def with_yolo_head(graph: Graph, features: str, yolo: Yolo, anchors: Anchors) -> Graph:
    graph = with_yolo_scale(graph, features, yolo, anchors)
    return graph.add(YoloLoss(), *(node.id for node in graph.nodes[-2:]))


def with_yolo_scale(graph: Graph, features: str, yolo: Yolo, anchors: Anchors) -> Graph:
    """The YOLO layer and the anchors are its last two layers, and feed nothing yet."""
    graph = graph.add(head_of(anchors.count * yolo.box_channels), features)
    return graph.add(yolo, graph.nodes[-1].id).add(anchors, features)
