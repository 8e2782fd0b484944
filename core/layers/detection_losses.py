"""Where a detector ends, and is judged against the true boxes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.detection import box_parts, require_anchors, require_few, require_map, strides_of
from layerloom.core.layers.ends import LossWeight
from layerloom.core.program.boxes.geometry import Grid, around, sizes_of
from layerloom.core.program.boxes.objective import FIRST_CLASS, YoloObjective
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.operations.copies import Joining, Reshaping, Slicing
from layerloom.core.program.operations.detection import Constant
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True, kw_only=True)
class DetectionLoss(Layer):
    """Ends a network, as an Output does."""

    family = "Detection"

    weight: LossWeight = 1.0

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return ()


@dataclass(frozen=True)
class YoloLoss(DetectionLoss):
    """Ends a YOLO detector: it trains it against the true boxes, and says which of its boxes to answer with.

    Each true box is learnt at its centre by the anchors that are most like it. The others learn to say “nothing here”.
    """

    kind = "yolo-loss"
    title = "YOLO loss"
    keywords = "detect object box output end objectness confidence suppression nms"
    when_to_use = "Use it in place of an Output, after a YOLO layer and its Anchors. More scales suit mixed sizes."
    formula = (
        "Σ over anchors that hold a box: box weight · huber(centre and log size) "
        "+ class weight · binary cross-entropy\n"
        "+ Σ over anchors that are not ignored: objectness weight · binary cross-entropy"
    )

    scales: Annotated[
        int,
        Setting(
            "How many feature maps predict boxes. Each needs a YOLO layer and anchors of its own.",
            minimum=1,
            maximum=5,
            tip="Give small objects a fine map, and large ones a coarse one.",
        ),
    ] = 1
    confidence: Annotated[
        float,
        Setting(
            "The least confidence of a box that is given as an answer. Training doesn't use it.",
            minimum=0,
            maximum=1,
            tip="Lower it if objects are missed, and raise it if too many are counted.",
        ),
    ] = 0.5
    overlap: Annotated[
        float,
        Setting(
            "Of two answers of one class that overlap by more than this, the weaker goes.",
            minimum=0,
            maximum=1,
            tip="Raise it if objects lie on top of each other.",
        ),
    ] = 0.45
    most: Annotated[
        int,
        Setting("The most boxes to give for a picture.", minimum=1, label="Most boxes", tip="Raise it for crowds."),
    ] = 300
    neighbours: Annotated[
        bool,
        Setting(
            "Let the two cells nearest a box's own learn it too. A cell's centres then reach half a cell beyond it.",
            tip="It learns sooner with this on. Turn it off to decode boxes as YOLOv3 does.",
        ),
    ] = True
    match: Annotated[
        float,
        Setting(
            "Beside the anchor that is most like a box, any whose shape overlaps it by this much learns it too.",
            above=0,
            maximum=1,
            label="Anchor likeness",
            tip="At 1, only the best anchor does.",
        ),
    ] = 0.6
    ignore: Annotated[
        float,
        Setting(
            "An anchor that overlaps a box by this much is not taught that it holds nothing.",
            above=0,
            maximum=1,
            label="Ignore from",
            tip="At 1, none is spared.",
        ),
    ] = 0.7
    box_weight: Annotated[
        float, Setting("How much a box's place and size count.", minimum=0, tip="Raise it if the boxes fit loosely.")
    ] = 40.0
    object_weight: Annotated[
        float,
        Setting(
            "How much telling objects from background counts.",
            minimum=0,
            label="Objectness weight",
            tip="Raise it if boxes appear on nothing.",
        ),
    ] = 1.0
    class_weight: Annotated[
        float, Setting("How much naming an object counts.", minimum=0, tip="Raise it if classes are mixed up.")
    ] = 1.0

    @property
    def input_ports(self) -> tuple[Port, ...]:
        ends = [f" {scale + 1}" for scale in range(self.scales)] if self.scales > 1 else [""]
        return tuple(Port(name + end) for end in ends for name in ("grid", "anchors"))

    @property
    def summary(self) -> str:
        return f"{self.scales} scales" if self.scales > 1 else "1 scale"

    def lower(self, program: Builder, *inputs: Value) -> tuple[()]:
        grids: list[Grid] = []
        tables: list[Value] = []
        for port in range(0, len(inputs), 2):
            raw, channels = _before_yolo(program, inputs[port], port)
            sizes = sizes_of(drawn_anchors(program, inputs[port + 1], port + 1))
            if tables and channels != tables[0].shape[1]:
                raise MismatchError("the same classes at every scale", "Give each YOLO layer the same classes.", port)
            if raw.shape[0] != len(sizes) * channels:
                needs = f"{len(sizes) * channels:,} channels: {channels:,} for each of its {len(sizes):,} anchors"
                raise MismatchError(needs, "Change the channels before it, or the anchors.", port)
            strides = strides_of(program, raw)
            grids.append(Grid(raw.shape[1], raw.shape[2], strides, around(np.array(strides[::-1]) / 2, sizes)))
            tables.append(by_candidate(program, raw, channels))
        require_few(sum(grid.size for grid in grids))
        centre, size, logits = box_parts(program, program.concat(tables, 0) if len(tables) > 1 else tables[0])
        centre = program.apply("sigmoid", centre)
        program.output(
            YoloObjective,
            loss="yolo",
            scores=program.concat([centre, size, logits], 1),
            prediction=program.concat([centre, size, program.apply("sigmoid", logits)], 1),
            weight=self.weight,
            picture=program.picture(inputs[0]),
            grids=tuple(grids),
            reach=2 if self.neighbours else 1,
            **{name: getattr(self, name) for name in _YOLO_SETTINGS},
        )
        return ()


_YOLO_SETTINGS = ("confidence", "overlap", "most", "match", "ignore", "box_weight", "object_weight", "class_weight")


def by_candidate(program: Builder, x: Value, channels: int) -> Value:
    """A row for each anchor of each cell."""
    return program.reshape(program.permute(x, (1, 2, 0)), (x.size // channels, channels))


def drawn_anchors(program: Builder, x: Value, port: int) -> Array:
    """As continuous boxes."""
    require_anchors(x, port)
    constant = program.producer(x)
    if not isinstance(constant, Constant):
        raise MismatchError("anchors that never change", "Feed that input from an Anchors layer.", port)
    return np.asarray(constant.array + np.array([0, 0, 1, 1]))


def _before_yolo(program: Builder, x: Value, port: int) -> tuple[Value, int]:
    """What a YOLO layer was given, since the loss squashes it itself, stably. Also a box's channels."""
    require_map(x, port)
    steps = []
    for kind in (Reshaping, Joining, Apply, Slicing, Reshaping):
        steps.append(step := program.producer(x))
        if not (step and steps[0] and isinstance(step, kind) and step.layer == steps[0].layer):
            raise MismatchError("the output of a YOLO layer", "Put one before it.", port)
        if isinstance(step, Apply) and step.function != "sigmoid":
            raise MismatchError("probabilities", "Set the YOLO layer's activation to sigmoid.", port)
        channels, x = step.y.shape[1], step.x
    assert channels > FIRST_CLASS
    return x, channels
