"""The two settings that choose a detector's answer from its candidates, and trying other values for them."""

from dataclasses import dataclass

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.program.boxes.objective import BoxObjective, ProposalObjective


@dataclass(frozen=True)
class Thresholds:
    confidence: float
    overlap: float


@dataclass(frozen=True)
class Tried:
    """What the user is trying for a loss layer. It lapses if the network's `own` values are changed."""

    layer: str
    own: Thresholds
    chosen: Thresholds


def thresholds_of(graph: Graph, objective: BoxObjective, tried: Tried | None = None) -> Thresholds:
    """`graph` has the last word, since the objective may be that of a run which began before an edit."""
    node, own = deciding_node(graph, objective), Thresholds(objective.confidence, objective.overlap)
    if node and isinstance(node.layer, YoloLoss):
        own = Thresholds(node.layer.confidence, node.layer.overlap)
    elif node and isinstance(node.layer, GenerateProposals):
        own = Thresholds(0.0, node.layer.nms_threshold)
    return tried.chosen if tried and (tried.layer, tried.own) == (objective.layer, own) else own


def with_thresholds(graph: Graph, objective: BoxObjective, thresholds: Thresholds) -> Graph:
    """Proposals have no least confidence to keep."""
    node = deciding_node(graph, objective)
    if node is None:
        return graph
    if isinstance(node.layer, YoloLoss):
        layer = node.layer.replace(confidence=thresholds.confidence, overlap=thresholds.overlap)
        return graph.replace_layer(node.id, layer)
    return graph.replace_layer(node.id, node.layer.replace(nms_threshold=thresholds.overlap))


def deciding_node(graph: Graph, objective: BoxObjective) -> Node | None:
    """The layer that has the settings, if it is still there."""
    key = objective.propose.layer if isinstance(objective, ProposalObjective) else objective.layer
    node = graph.node(key) if key in graph else None
    return node if node and isinstance(node.layer, YoloLoss | GenerateProposals) else None
