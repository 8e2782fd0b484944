"""The layers that detectors are made of. YOLO follows the Arm Compute Library."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.errors import SettingError
from layerloom.core.layers.base import Layer, Port
from layerloom.core.program.boxes.geometry import MOST_CANDIDATES, around
from layerloom.core.program.boxes.objective import FIRST_CLASS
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


def require_anchors(x: Value, port: int) -> None:
    if len(x.shape) != 2 or x.shape[1] != 4:
        raise MismatchError("a row of 4 for each anchor there", "Feed that input from an Anchors layer.", port)


def require_few(candidates: int) -> None:
    if candidates > MOST_CANDIDATES:
        raise MismatchError(f"at most {MOST_CANDIDATES:,} anchors over all cells", "Use a smaller map.")
