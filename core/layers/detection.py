"""The layers that detectors are made of. YOLO and GenerateProposals follow the Arm Compute Library and Caffe2."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from layerloom.core.arrays import Array, format_shape
from layerloom.core.errors import SettingError
from layerloom.core.layers.base import Layer, Port
from layerloom.core.program.boxes.geometry import MOST_CANDIDATES, around
from layerloom.core.program.boxes.objective import FIRST_CLASS
from layerloom.core.program.boxes.proposals import ProposalRule
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting

LARGEST_SIDE = 1_000_000


def require_map(x: Value, port: int = 0) -> None:
    if len(x.shape) != 3:
        raise MismatchError("a feature map of channels×height×width", "Feed it from a convolution.", port)


def strides_of(program: Builder, x: Value) -> tuple[float, float]:
    """The picture's pixels from one of a map's cells to the next, down and across."""
    height, width = program.picture(x)
    return height / x.shape[1], width / x.shape[2]


@dataclass(frozen=True)
class Yolo(Layer):
    """Reads each cell of a feature map as some boxes: a centre, a size, an objectness and a score for each class.

    It squashes all of these but the size, and keeps the shape.
    """

    kind = "yolo"
    title = "YOLO"
    family = "Detection"
    keywords = "detect object box grid darknet count cells"
    when_to_use = (
        "Use it to find and name objects in one pass. Feed it from a 1×1 convolution with classes + 5 channels for "
        "each anchor, and wire it to a YOLO loss."
    )
    formula = "y = x in the channels c with c mod (classes + 5) = 2 or 3, and y = activation(x) in the others"

    classes: Annotated[
        int,
        Setting("How many kinds of object there are.", minimum=1, maximum=10_000, tip="It must match the data."),
    ] = 3
    activation: Annotated[
        Literal["sigmoid", "tanh", "relu", "silu", "softsign"],
        Setting("What squashes the centre and the scores.", tip="The YOLO loss needs a sigmoid."),
    ] = "sigmoid"

    @property
    def summary(self) -> str:
        return f"{self.classes:,} classes" if self.classes > 1 else "1 class"

    @property
    def box_channels(self) -> int:
        return FIRST_CLASS + self.classes

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        require_map(x)
        channels, rows, columns = x.shape
        if channels % self.box_channels:
            raise MismatchError(
                f"a multiple of {self.box_channels:,} channels (5 + {self.summary} for each box), not {channels:,}",
                "Change the channels before it, or its classes.",
            )
        boxes = program.reshape(x, (channels // self.box_channels, self.box_channels, rows, columns))
        centre, size, scores = box_parts(program, boxes)
        parts = [program.apply(self.activation, centre), size, program.apply(self.activation, scores)]
        return program.reshape(program.concat(parts, 1), x.shape)


def box_parts(program: Builder, x: Value) -> tuple[Value, Value, Value]:
    """The centre, the size and the scores, which lie along axis 1."""
    return program.slice(x, 1, 0, 2), program.slice(x, 1, 2, 2), program.slice(x, 1, 4, x.shape[1] - 4)


@dataclass(frozen=True)
class Anchors(Layer):
    """The boxes that each cell of a feature map starts from, and that the network then corrects.

    It gives those of the first cell, as x1, y1, x2, y2 with both corners included. Of its input it reads only the size.
    """

    kind = "anchors"
    title = "Anchors"
    family = "Detection"
    keywords = "detect prior default box k-means"
    when_to_use = (
        "Use one for each feature map that predicts boxes, to feed a YOLO loss or Generate proposals. Fit it to the "
        "data, so that the boxes need only small corrections."
    )
    formula = "x1 = (stride − width) / 2, x2 = x1 + width − 1, and likewise for y"

    sizes: Annotated[
        tuple[float, ...],
        Setting(
            "A width and a height for each anchor, in pixels of the network's input.",
            minimum=1,
            maximum=LARGEST_SIDE,
            tip="Fit them to the data.",
        ),
    ] = (16.0, 16.0, 32.0, 32.0, 64.0, 64.0)
    stride: Annotated[
        float | Literal["auto"],
        Setting(
            "The pixels from one cell to the next. “auto” is the picture's size ÷ the map's.",
            above=0,
            maximum=LARGEST_SIDE,
            tip="Leave it at “auto” unless the network's input is not the picture.",
        ),
    ] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.sizes) % 2:
            raise SettingError(f"Sizes must be pairs of a width and a height, not {len(self.sizes)} numbers.")

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return (Port("features"),)

    @property
    def count(self) -> int:
        return len(self.sizes) // 2

    @property
    def summary(self) -> str:
        return f"{self.count:,} boxes" if self.count > 1 else "1 box"

    def with_sizes(self, sizes: Array) -> "Anchors":
        return self.replace(sizes=np.clip(sizes, 1, LARGEST_SIDE).round(1).ravel().tolist())

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        require_map(x)
        strides = strides_of(program, x) if self.stride == "auto" else (self.stride, self.stride)
        return program.constant(around(np.array(strides[::-1]) / 2, np.reshape(self.sizes, (-1, 2))) - (0, 0, 1, 1))


@dataclass(frozen=True)
class GenerateProposals(Layer):
    """Turns a score and a correction for every anchor into a short list of boxes, best first. It has no gradient.

    A proposal is its sample's place in the batch, then x1, y1, x2, y2. The count says how many rows hold one.
    """

    kind = "generate-proposals"
    title = "Generate proposals"
    family = "Detection"
    stem = "proposals"
    keywords = "detect region rpn faster r-cnn suppression nms top-k box"
    when_to_use = (
        "Use it to find where objects may be, whatever they are. Feed it from two 1×1 convolutions, of 1 and 4 "
        "channels for each anchor, and wire it to a Proposal loss."
    )
    formula = (
        "centre = anchor's centre + (dx · w, dy · h), size = (w · exp(dw), h · exp(dh))\n"
        "then clip to the picture, drop small boxes, rank by score, and suppress overlaps"
    )

    post_nms_top_n: Annotated[
        int,
        Setting("The most proposals to give. 0 or less gives all.", label="Most proposals", tip="100 to 300 is usual."),
    ] = 300
    pre_nms_top_n: Annotated[
        int,
        Setting(
            "How many of the best candidates enter suppression. 0 or less lets in all.",
            label="Most candidates",
            tip="Lower it to save time on a large map.",
        ),
    ] = 6000
    nms_threshold: Annotated[
        float,
        Setting(
            "Of two boxes that overlap by more than this, the weaker goes.",
            minimum=0,
            maximum=1,
            label="Overlap",
            tip="Lower it for fewer boxes on each object.",
        ),
    ] = 0.7
    min_size: Annotated[
        float,
        Setting(
            "The shortest side that a box may have, in pixels of the picture before it was resized.",
            minimum=0,
            label="Smallest side",
            tip="Keep it well below the smallest object's.",
        ),
    ] = 16.0
    im_scale: Annotated[
        float,
        Setting(
            "The factor by which the picture was resized for the network. Only the smallest side uses it.",
            above=0,
            label="Picture scale",
            tip="Fitting the network to the data sets it.",
        ),
    ] = 1.0
    im_width: Annotated[
        float | Literal["auto"],
        Setting(
            "The width to clip boxes to. “auto” is that of the network's input.",
            above=0,
            maximum=LARGEST_SIDE,
            label="Picture width",
            tip="Set it if the network's input is not the picture.",
        ),
    ] = "auto"
    im_height: Annotated[
        float | Literal["auto"],
        Setting(
            "The height to clip boxes to. “auto” is that of the network's input.",
            above=0,
            maximum=LARGEST_SIDE,
            label="Picture height",
            tip="Set it if the network's input is not the picture.",
        ),
    ] = "auto"
    spatial_scale: Annotated[
        float | Literal["auto"],
        Setting(
            "The map's size ÷ the picture's, which is 1 ÷ the stride.",
            minimum=1 / LARGEST_SIDE,
            tip="Set it if the network's input is not the picture.",
        ),
    ] = "auto"
    correct_transform_coords: Annotated[
        bool,
        Setting(
            "Take a pixel off each box's far corner, so that no correction gives the anchor back.",
            label="Exact corners",
            tip="Leave it off for weights from Caffe2 or the Arm Compute Library.",
        ),
    ] = False

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return Port("scores"), Port("deltas"), Port("anchors")

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return Port("proposals"), Port("scores"), Port("count", "count")

    @property
    def summary(self) -> str:
        return f"best {self.post_nms_top_n:,}" if self.post_nms_top_n > 0 else "all"

    def lower(self, program: Builder, *inputs: Value) -> tuple[Value, ...]:
        scores, deltas, anchors = inputs
        require_map(scores)
        require_anchors(anchors, 2)
        count, (_, rows, columns) = anchors.shape[0], scores.shape
        for port, (x, each) in enumerate(((scores, 1), (deltas, 4))):
            if x.shape != (wanted := (each * count, rows, columns)):
                needs = f"{format_shape(wanted)}: {each} for each of its {count:,} anchors in each cell"
                raise MismatchError(needs, "Change the channels before it, or the anchors.", port)
        require_few(scores.size)
        picture = program.picture(scores)
        height = picture[0] if self.im_height == "auto" else self.im_height
        width = picture[1] if self.im_width == "auto" else self.im_width
        stride = max(height / rows, width / columns) if self.spatial_scale == "auto" else 1 / self.spatial_scale
        limits = self.pre_nms_top_n, self.post_nms_top_n, self.nms_threshold, self.min_size * self.im_scale
        rule = ProposalRule(width, height, stride, *limits, self.correct_transform_coords)
        return program.propose(scores, deltas, anchors, rule)


def require_anchors(x: Value, port: int) -> None:
    if len(x.shape) != 2 or x.shape[1] != 4:
        raise MismatchError("a row of 4 for each anchor there", "Feed that input from an Anchors layer.", port)


def require_few(candidates: int) -> None:
    if candidates > MOST_CANDIDATES:
        raise MismatchError(f"at most {MOST_CANDIDATES:,} anchors over all cells", "Use a smaller map.")
