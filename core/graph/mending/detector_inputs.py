"""Ideas for what a detection layer's inputs lack: anchors, a further scale, or the heads of a proposal network."""

from collections.abc import Iterator
from functools import partial

from layerloom.core.graph import heads
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.mending.edits import Idea, changed, setting
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposals import GenerateProposals

# A map with more channels than this holds features, and not a score for each anchor.
_MOST_ANCHORS_MEANT = 15


def for_unwired(analysis: Analysis, node: Node, port: int) -> Iterator[Idea]:
    if takes_anchors(node, port):
        yield from new_anchors(analysis, node, port)
    elif isinstance(node.layer, YoloLoss) and port:
        yield from _new_scale(analysis, node, port)
    elif isinstance(node.layer, GenerateProposals) and port:
        yield from _new_deltas(analysis, node)
    for reader in analysis.graph.wires_out_of(node.id)[:1] if isinstance(node.layer, Anchors) else ():
        if beside := _beside(analysis.graph, analysis.graph.node(reader.target), reader.target_port):
            title = f"Wire “{analysis.graph.node(beside.source).name}” to “{node.name}”"
            yield Idea("wire", title, partial(analysis.graph.connect, beside.source, node.id, beside.source_port))


def takes_anchors(node: Node, port: int) -> bool:
    return node.layer.family == "Detection" and node.inputs[port].name.startswith("anchors")


def new_anchors(analysis: Analysis, node: Node, port: int) -> Iterator[Idea]:
    if _beside(analysis.graph, node, port):
        title = f"Add an Anchors layer for “{node.name}”"
        yield Idea("anchors", title, partial(with_anchors, analysis, analysis.graph, node, port), is_certain=True)


def with_anchors(analysis: Analysis, graph: Graph, node: Node, port: int) -> Graph:
    """As many as the map has boxes in a cell."""
    beside, old = _beside(graph, node, port), graph.wiring.feeder(node.id, port)
    assert beside is not None
    source, count = graph.node(beside.source).layer, Anchors().count
    if shape := analysis.shape_on(beside):
        count = max(1, shape[0] // (source.box_channels if isinstance(source, Yolo) else 1))
    graph = graph.disconnect(*filter(None, [old])).add(Anchors(), _fork(analysis, beside))
    sizes = [16 * (1 + number) for number in range(min(count, 64)) for _ in "wh"]
    return changed(graph, graph.nodes[-1], sizes=sizes).connect(graph.nodes[-1].id, node.id, 0, port)


def _beside(graph: Graph, node: Node, port: int) -> Wire | None:
    """The wire of the map that the anchors on this port belong to."""
    return graph.wiring.feeder(node.id, port - 1 if isinstance(node.layer, YoloLoss) else 0)


def _fork(analysis: Analysis, wire: Wire) -> tuple[str, int]:
    """Where a branch that runs beside the wire's source starts: before it, if the map has the same size there."""
    before = analysis.graph.wiring.feeder(wire.source, 0)
    sizes = [(analysis.shape_on(each) or ())[1:] for each in (wire, before or wire)]
    start = before if before and sizes[0] and sizes[0] == sizes[1] else wire
    return start.source, start.source_port


def _new_scale(analysis: Analysis, loss: Node, port: int) -> Iterator[Idea]:
    """On the last map of a size that no scale has yet."""
    graph = analysis.graph
    taken = {(analysis.shape_on(wire) or ())[1:] for wire in graph.wires_into(loss.id)}
    before = graph.wiring.reach([loss.id], forwards=False) & analysis.facts.keys()
    shapes = [(node, analysis.facts[node.id].shapes[0]) for node in analysis.order if node.id in before]
    maps = [node for node, shape in shapes if node.inputs and len(shape) == 3 and shape[1:] not in taken]
    yolos = heads.yolos_of(graph, loss.id)
    if maps and yolos and not graph.wiring.feeder(loss.id, port + 1):
        yolo = yolos[0].layer
        assert isinstance(yolo, Yolo)

        def with_scale() -> Graph:
            result = heads.with_yolo_scale(graph, maps[-1].id, yolo, Anchors())
            grid, anchors = result.nodes[-2:]
            return result.connect(grid.id, loss.id, 0, port).connect(anchors.id, loss.id, 0, port + 1)

        yield Idea("head", f"Add a YOLO head after “{maps[-1].name}”", with_scale, is_certain=True)
    if len(graph.wires_into(loss.id)) == port:
        yield setting(graph, loss, "scales", f"Give “{loss.name}” just {YoloLoss(port // 2).summary}", scales=port // 2)


def _new_deltas(analysis: Analysis, node: Node) -> Iterator[Idea]:
    graph = analysis.graph
    scores = graph.wiring.feeder(node.id, 0)
    if not (scores and (shape := analysis.shape_on(scores)) and len(shape) == 3):
        return
    is_head = shape[0] <= _MOST_ANCHORS_MEANT
    count = shape[0] if is_head else heads.anchor_count(graph, node.id, 2) or Anchors().count

    def with_heads() -> Graph:
        features = _fork(analysis, scores) if is_head else (scores.source, scores.source_port)
        result = graph
        if not is_head:
            result = graph.disconnect(scores).add(heads.head_of(count), features)
            result = result.connect(result.nodes[-1].id, node.id, 0, 0)
        result = result.add(heads.head_of(4 * count), features)
        return result.connect(result.nodes[-1].id, node.id, 0, 1)

    title = "Add a 1×1 convolution for the deltas" if is_head else "Add 1×1 convolutions for the scores and deltas"
    yield Idea("head", title, with_heads, is_certain=True)
