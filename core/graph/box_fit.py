"""Whether a network and a data set agree about boxes."""

import math
from collections.abc import Iterator

from layerloom.core.data.schema import TargetSchema
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node
from layerloom.core.graph.problems import Problem
from layerloom.core.layers.detection_losses import DetectionLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.program.boxes.objective import ProposalObjective, YoloObjective
from layerloom.core.program.objective import Objective

_SCALE_TOLERANCE = 0.2


def box_problems(
    graph: Graph, end: Node, objective: Objective | None, target: TargetSchema | None
) -> Iterator[Problem]:
    """For an end that is a detection loss, or whose target is boxes."""
    if not isinstance(end.layer, DetectionLoss):
        message = (
            f"The data's targets are boxes, which “{end.name}” can't learn. "
            "End the network in a YOLO layer and a YOLO loss, or start from the template yolo-tiny."
        )
        yield Problem(end.id, message, cause="has-boxes")
    elif target is None or target.boxes is None:
        has = "classes" if target and target.classes else "numbers" if target else "no target left for it"
        message = (
            f"“{end.name}” learns from boxes, but the data has {has}. Choose pictures with boxes, or use an Output."
        )
        yield Problem(end.id, message, cause="needs-boxes")
    elif isinstance(objective, YoloObjective) and objective.classes != (count := len(target.boxes.classes)):
        wire = graph.wires_into(end.id)[0]
        message = (
            f"The data's boxes have {count:,} class{'es' * (count > 1)}, but “{graph.node(wire.source).name}” has "
            f"{objective.classes:,}. Set its classes to {count:,}."
        )
        yield Problem(end.id, message, wire=wire, cause="box-classes")
    elif isinstance(objective, ProposalObjective):
        node, scale = graph.node(objective.propose.layer), target.boxes.scale
        layer = node.layer
        assert isinstance(layer, GenerateProposals)
        if layer.min_size and not math.isclose(layer.im_scale, scale, rel_tol=_SCALE_TOLERANCE):
            message = (
                f"The pictures are resized by {scale:.3g}, but the picture scale of “{node.name}” is "
                f"{layer.im_scale:.3g}. So it drops boxes under {layer.min_size * layer.im_scale / scale:.3g} "
                f"pixels of the original, not {layer.min_size:g}."
            )
            yield Problem(node.id, message, "advice", cause="picture-scale")
