"""Ideas for detectors, and for networks and data that disagree about boxes."""

import math
from collections.abc import Iterator
from functools import partial, reduce

from layerloom.core.arrays import Shape
from layerloom.core.graph import heads
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.data_fit import bind_targets
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending import windows
from layerloom.core.graph.mending.adapting import adapting
from layerloom.core.graph.mending.detector_inputs import new_anchors, takes_anchors, with_anchors
from layerloom.core.graph.mending.edits import Idea, extended, inserted, rewired, setting
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.base import Layer
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.ends import Output
from layerloom.core.layers.pooling import GlobalAvgPool
from layerloom.core.layers.proposal_loss import ProposalLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.layers.shapes import Reshape
from layerloom.core.program.boxes.objective import FIRST_CLASS
from layerloom.core.wording import counted


def for_mismatch(analysis: Analysis, node: Node, wire: Wire, shapes: list[Shape]) -> Iterator[Idea]:
    graph, layer, shape = analysis.graph, node.layer, shapes[wire.target_port]
    if takes_anchors(node, wire.target_port):
        yield from new_anchors(analysis, node, wire.target_port)
    elif isinstance(layer, ProposalLoss):
        if isinstance((source := graph.node(wire.source)).layer, GenerateProposals) and wire.source_port:
            yield Idea("wire", f"Take the proposals of “{source.name}”", partial(rewired, graph, wire, source.id))
        elif isinstance(source.layer, GenerateProposals):
            yield from new_anchors(analysis, source, 2)
    elif len(shape) != 3:
        yield from adapting(graph, wire, shape, windows.as_form(shape, 2), is_certain=True)
    elif isinstance(layer, Yolo):
        yield from _for_yolo(analysis, node, layer, shape[0])
    elif isinstance(layer, YoloLoss):
        yield from _for_yolo_loss(analysis, node, wire)
    elif isinstance(layer, GenerateProposals):
        wanted = (shapes[2][0] * (4 if wire.target_port else 1), *shapes[0][1:])
        if shape[1:] == wanted[1:]:
            title = _channels_title(graph, wire, wanted[0])
            yield Idea("set-size", title, partial(heads.with_channels, graph, wire, wanted[0]), is_certain=True)
        else:
            yield from adapting(graph, wire, shape, wanted)


def _for_yolo(analysis: Analysis, node: Node, layer: Yolo, channels: int) -> Iterator[Idea]:
    graph, anchors = analysis.graph, heads.anchors_beside(analysis.graph, node.id)
    for classes in dict.fromkeys([_data_classes(analysis) or layer.classes, layer.classes]):
        each = FIRST_CLASS + classes
        if channels != each * (boxes := anchors or max(1, round(channels / each))):
            title = _channels_title(graph, graph.wires_into(node.id)[0], each * boxes)
            title += f", and “{node.name}” to {Yolo(classes).summary}" if classes != layer.classes else ""
            yield Idea("set-size", title, partial(heads.with_classes, graph, node.id, classes, boxes))
    counts = [anchors] if anchors else range(1, 10)
    fitting = [channels // each - FIRST_CLASS for each in counts if channels % each == 0]
    aim = _data_classes(analysis) or layer.classes
    for classes in sorted((each for each in fitting if each > 0), key=lambda each: abs(each - aim))[:1]:
        title = f"Set “{node.name}” to {classes:,} class{'es' * (classes > 1)}"
        yield setting(graph, node, "classes", title, classes=classes)


def _for_yolo_loss(analysis: Analysis, node: Node, wire: Wire) -> Iterator[Idea]:
    graph = analysis.graph
    source, yolos = graph.node(wire.source), heads.yolos_of(graph, node.id)
    classes = _data_classes(analysis) or (yolos[0].layer.settings()["classes"] if yolos else Yolo().classes)
    if not isinstance(source.layer, Yolo):

        def with_yolo() -> Graph:
            result = inserted(graph, wire, [Yolo(classes)])
            return heads.with_classes(result, result.nodes[-1].id, classes)

        yield Idea("yolo", f"Insert a YOLO layer after “{source.name}”, with the channels that it needs", with_yolo)
    elif source.layer.activation != "sigmoid":
        title = f"Give “{source.name}” a sigmoid"
        yield setting(graph, source, "activation", title, is_certain=True, activation="sigmoid")
    else:
        channels = (heads.anchors_beside(graph, source.id) or 1) * (FIRST_CLASS + classes)
        title = _channels_title(graph, graph.wires_into(source.id)[0], channels)
        title += f", and “{source.name}” to {Yolo(classes).summary}" if classes != source.layer.classes else ""
        yield Idea("set-size", title, partial(heads.with_classes, graph, source.id, classes), is_certain=True)


def endings(analysis: Analysis, loose: list[Node], last: Node) -> Iterator[Idea]:
    """For a network with no output, if it is a detector or its data has boxes. `loose` layers feed nothing."""
    graph = analysis.graph
    last = next((node for node in loose if isinstance(node.layer, Yolo | GenerateProposals)), last)
    anchors = next((node for node in loose if isinstance(node.layer, Anchors)), None)
    if isinstance(last.layer, GenerateProposals):
        yield Idea("add-output", f"Add a Proposal loss after “{last.name}”", lambda: graph.add(ProposalLoss(), last.id))
    elif isinstance(last.layer, Yolo) and anchors:
        title = f"Add a YOLO loss after “{last.name}”"
        yield Idea("add-output", title, partial(graph.add, YoloLoss(), last.id, anchors.id))
    elif isinstance(last.layer, Yolo):

        def with_loss() -> Graph:
            result = graph.add(YoloLoss(), last.id)
            return with_anchors(analysis, result, result.nodes[-1], 1)

        yield Idea("add-output", f"Add a YOLO loss and anchors after “{last.name}”", with_loss)
    elif _data_classes(analysis):
        yield from _yolo_head(analysis, last)


def for_has_boxes(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    end = analysis.graph.node(str(problem.layer))
    yield from _yolo_head(analysis, end)
    if len(analysis.outputs) > 1:
        yield Idea("remove", f"Remove “{end.name}”", partial(_cut_back, analysis.graph, end, None))


def for_needs_boxes(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, schema = analysis.graph, analysis.schema
    end = graph.node(str(problem.layer))
    target = bind_targets(analysis.inputs, analysis.outputs, schema).get(end.id) if schema else None
    if len(analysis.outputs) > 1:
        yield Idea("remove", f"Remove “{end.name}”", partial(_cut_back, graph, end, None))
    if target and (features := _features(analysis, end)):
        size = math.prod(target.shape)
        layers: list[Layer] = [GlobalAvgPool(), Dense(size), *[Reshape(target.shape)] * (len(target.shape) > 1)]
        layers.append(Output("cross-entropy" if target.classes else "mse"))
        title = f"Replace the head after “{features.name}” with a dense layer and an Output"
        yield Idea("head", title, lambda: extended(_cut_back(graph, end, features), (features.id, 0), layers)[0])
    elif target is None and len(analysis.outputs) == 1 and (last := _features(analysis, end)):
        title = f"Replace the head after “{last.name}” with an Output that aims at the input"
        yield Idea("head", title, lambda: _cut_back(graph, end, last).add(Output("mse", target="input"), last.id))


def for_box_classes(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    graph, classes = analysis.graph, _data_classes(analysis)
    yolos = heads.yolos_of(graph, str(problem.layer))
    names = " and ".join(f"“{node.name}”" for node in yolos)
    title = f"Set {names} to the data's {classes:,} class{'es' * (classes > 1)}, with the channels for that"
    yield Idea(
        "classes", title, lambda: reduce(lambda so, node: heads.with_classes(so, node.id, classes), yolos, graph)
    )


def for_picture_scale(analysis: Analysis, problem: Problem) -> Iterator[Idea]:
    if analysis.schema and (boxes := analysis.schema.boxes):
        node, title = analysis.graph.node(str(problem.layer)), f"Set the picture scale to {boxes.scale:.3g}"
        yield setting(analysis.graph, node, "picture-scale", title, im_scale=boxes.scale)


def _yolo_head(analysis: Analysis, end: Node) -> Iterator[Idea]:
    graph, classes = analysis.graph, _data_classes(analysis)
    if features := _features(analysis, end):
        verb = "Add a YOLO head after" if features is end else "Put a YOLO head in place of what follows"
        yield Idea(
            "head",
            f"{verb} “{features.name}”",
            lambda: heads.with_yolo_head(_cut_back(graph, end, features), features.id, Yolo(classes), Anchors()),
        )


def _features(analysis: Analysis, node: Node) -> Node | None:
    """The last feature map on the way to a layer that is no part of a detector's head."""
    graph, in_head = analysis.graph, False
    while True:
        shape = analysis.facts[node.id].shapes[0] if node.id in analysis.facts and node.outputs else ()
        if node.layer.family == "Detection":
            in_head = True
        elif in_head:
            in_head = node.layer.family != "Convolution"
        elif len(shape) == 3 and max(shape[1:]) > 1:
            return node
        if not (wires := graph.wires_into(node.id)):
            return None
        node = graph.node(wires[0].source)


def _cut_back(graph: Graph, end: Node, kept: Node | None) -> Graph:
    """Without the layer and those that lead only to it, as far back as `kept`."""
    if end is kept:
        return graph
    spared = {node.id for node in graph.nodes if node is kept or not node.inputs}
    return graph.remove(*graph.wiring.leading_only_to(end.id, spared))


def _channels_title(graph: Graph, wire: Wire, channels: int) -> str:
    amount = counted(channels, "channel")
    if head := heads.head_before(graph, wire):
        return f"Set “{head.name}” to {amount}"
    return f"Insert a 1×1 convolution of {amount} after “{graph.node(wire.source).name}”"


def _data_classes(analysis: Analysis) -> int:
    return len(analysis.schema.boxes.classes) if analysis.schema and analysis.schema.boxes else 0
