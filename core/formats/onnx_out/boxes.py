"""Decoding and suppressing boxes in ONNX's operators. Every tensor keeps one shape, however many boxes are found."""

import math

import numpy as np

from layerloom.core.formats.exporting.signature import NO_BOX, ExportedOutput
from layerloom.core.formats.onnx_out.draft import Draft, Tensor
from layerloom.core.program.boxes.geometry import LARGEST_GROWTH, centres_of, sizes_of
from layerloom.core.program.boxes.objective import FIRST_CLASS, OBJECTNESS, ProposalObjective, YoloObjective
from layerloom.core.program.operations.detection import Propose

# The score of a box that is out of the running, and the least that one in it can have.
_OUT, _LEAST = -math.inf, float(np.finfo(np.float32).min)
_FLOAT = 1  # ONNX's number for float32


def answer(draft: Draft, end: ExportedOutput) -> Tensor:
    """A detector's boxes, in the rows that `end` describes."""
    if isinstance(end.boxes, YoloObjective):
        rows, held = _yolo_rows(draft, end.boxes, end.shape[0])
    else:
        assert isinstance(end.boxes, ProposalObjective)
        rows, held = _proposal_rows(draft, end.boxes, end.shape[0])
    # A box that was clipped to nothing is no answer, and those after it move up.
    sides = draft.add("Sub", draft.slice(rows, 2, 2, 4), draft.slice(rows, 2, 0, 2))
    held = draft.add("And", held, draft.add("Greater", draft.add("ReduceMin", sides, axes=[2]), 0.0))
    rows = draft.add("Where", held, rows, draft.constant(NO_BOX, "no_box"))
    return _best(draft, draft.add("Flatten", draft.add("Cast", held, to=_FLOAT)), rows, *end.shape)[1]


def propose(draft: Draft, op: Propose, scores: Tensor, deltas: Tensor, anchors: Tensor) -> list[Tensor]:
    rule, add, count = op.rule, draft.add, op.x.size
    shifts = draft.constant(op.grid(np.zeros((1, 4))).placed()[:, None], "cells")
    anchors = draft.reshape(add("Add", draft.reshape(anchors, (1, -1, 4)), shifts), (count, 4))
    deltas = draft.reshape(add("Transpose", deltas, perm=[0, 2, 3, 1]), (count, 4))
    scores = add("Flatten", add("Transpose", scores, perm=[0, 2, 3, 1]))
    centres, sizes = _centres_and_sizes(draft, anchors)
    centres = add("Add", centres, add("Mul", draft.slice(deltas, 2, 0, 2), sizes))
    boxes = _around(draft, centres, sizes, draft.slice(deltas, 2, 2, 4))
    boxes = add("Sub", boxes, _far_corner(draft)) if rule.inclusive else boxes
    boxes = _clipped(draft, boxes, rule.last_pixel)
    centres, sizes = _centres_and_sizes(draft, boxes)
    inside = add("Less", centres, draft.constant([rule.width, rule.height], "picture"))
    sound = add("Cast", add("And", add("GreaterOrEqual", sizes, rule.least_side), inside), to=_FLOAT)
    scores = add("Where", add("Greater", add("ReduceMin", sound, axes=[2], keepdims=0), 0.0), scores, _OUT)
    if 0 < rule.pre_top < count:
        count = rule.pre_top
        scores, boxes = _best(draft, scores, boxes, count, 4)
    most = rule.post_top if 0 < rule.post_top < count else count
    whole = add("Add", boxes, _far_corner(draft))
    scores = _unsuppressed(draft, whole, draft.reshape(scores, (1, count)), scores, rule.overlap, most)
    scores, boxes = _best(draft, scores, boxes, most, 4)
    held = add("Greater", scores, _OUT)
    places = add("CumSum", draft.for_each_sample(draft.constant(1), (most, 1)), draft.whole(0, "axis"), exclusive=1)
    proposals = add("Where", draft.reshape(held, (most, 1)), add("Concat", places, boxes, axis=2), 0.0)
    spare = op.y.shape[0] - most
    return [
        add("Pad", proposals, draft.whole([0, 0, 0, 0, spare, 0], "pads")),
        add("Pad", add("Where", held, scores, 0.0), draft.whole([0, 0, 0, spare], "pads")),
        add("ReduceSum", add("Cast", held, to=_FLOAT), draft.whole([1], "axes")),
    ]


def _yolo_rows(draft: Draft, objective: YoloObjective, most: int) -> tuple[Tensor, Tensor]:
    add, table, count = draft.add, draft.tensors[objective.prediction], len(objective.anchors)
    reach = objective.reach * objective.strides
    moves = add("Mul", draft.slice(table, 2, 0, 2), draft.constant(reach, "reach"))
    centres = add("Add", moves, draft.constant(centres_of(objective.anchors) - reach / 2, "cells"))
    sizes = draft.constant(sizes_of(objective.anchors), "anchors")
    boxes = _clipped(draft, _around(draft, centres, sizes, draft.slice(table, 2, 2, 4)), objective.picture[::-1])
    chances = draft.slice(table, 2, FIRST_CLASS, FIRST_CLASS + objective.classes)
    confidence = add("Mul", draft.slice(table, 2, OBJECTNESS, FIRST_CLASS), add("ReduceMax", chances, axes=[2]))
    classes = add("ArgMax", chances, axis=2)
    scores = add("Where", add("GreaterOrEqual", confidence, objective.confidence), confidence, _OUT)
    by_class = add("Where", add("Equal", classes, draft.whole(range(objective.classes), "classes")), scores, _OUT)
    by_class = add("Transpose", by_class, perm=[0, 2, 1])
    scores = _unsuppressed(draft, boxes, by_class, draft.reshape(scores, (count,)), objective.overlap, most)
    rows = add("Concat", boxes, confidence, add("Cast", classes, to=_FLOAT), axis=2)
    scores, rows = _best(draft, scores, rows, most, len(NO_BOX))
    return rows, draft.reshape(add("Greater", scores, _OUT), (most, 1))


def _proposal_rows(draft: Draft, objective: ProposalObjective, most: int) -> tuple[Tensor, Tensor]:
    proposals, scores, count = (draft.tensors[value] for value in objective.propose.outputs)
    boxes, scores = draft.slice(draft.slice(proposals, 1, 0, most), 2, 1, 5), draft.slice(scores, 1, 0, most)
    boxes = draft.add("Add", boxes, _far_corner(draft)) if objective.propose.rule.inclusive else boxes
    confidence = draft.reshape(scores if objective.squashed else draft.add("Sigmoid", scores), (most, 1))
    rows = draft.add("Pad", draft.add("Concat", boxes, confidence, axis=2), draft.whole([0] * 5 + [1], "pads"))
    return rows, draft.reshape(draft.add("Less", draft.constant(range(most), "places"), count), (most, 1))


def _far_corner(draft: Draft) -> Tensor:
    return draft.constant([0, 0, 1, 1], "far_corner")


def _centres_and_sizes(draft: Draft, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Of boxes that include both corners."""
    near, far = draft.slice(boxes, 2, 0, 2), draft.slice(boxes, 2, 2, 4)
    sizes = draft.add("Add", draft.add("Sub", far, near), 1.0)
    return draft.add("Add", near, draft.add("Mul", sizes, 0.5)), sizes


def _around(draft: Draft, centres: Tensor, sizes: Tensor, growth: Tensor) -> Tensor:
    grown = draft.add("Mul", sizes, draft.add("Exp", draft.add("Clip", growth, None, LARGEST_GROWTH)))
    half = draft.add("Mul", grown, 0.5)
    return draft.add("Concat", draft.add("Sub", centres, half), draft.add("Add", centres, half), axis=2)


def _clipped(draft: Draft, boxes: Tensor, corner: tuple[int, ...]) -> Tensor:
    return draft.add("Relu", draft.add("Min", boxes, draft.constant(corner * 2, "corner")))


def _unsuppressed(draft: Draft, boxes: Tensor, by_class: Tensor, scores: Tensor, overlap: float, most: int) -> Tensor:
    """The scores again, with those of the suppressed boxes out of the running."""
    limits = draft.whole([most], "most"), draft.constant([overlap], "overlap"), draft.constant([_LEAST], "least")
    chosen = draft.add("NonMaxSuppression", boxes, by_class, *limits)
    places = draft.add("Gather", chosen, draft.whole([0, 2], "sample_and_box"), axis=1)
    none = draft.add("Expand", draft.constant(_OUT), draft.add("Shape", scores))
    return draft.add("ScatterND", none, places, draft.add("GatherND", scores, places))


def _best(draft: Draft, scores: Tensor, rows: Tensor, count: int, width: int) -> tuple[Tensor, Tensor]:
    """The highest scores, the earlier first among equals, and their rows."""
    best, places = draft.add_several(2, "TopK", scores, draft.whole([count], "count"), axis=1)
    spread = draft.add("Expand", draft.reshape(places, (count, 1)), draft.whole([1, count, width], "shape"))
    return best, draft.add("GatherElements", rows, spread, axis=1)
