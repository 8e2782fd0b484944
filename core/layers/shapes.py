"""Layers that rearrange values without changing them."""

import math
from dataclasses import dataclass
from typing import Annotated

from layerloom.core.arrays import format_shape
from layerloom.core.errors import SettingError
from layerloom.core.layers.axes import Axis, axis_of
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.sliding import Size, spatial_sizes
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.settings import MOST_AXES, Setting


@dataclass(frozen=True)
class Flatten(Layer):
    """Lays an image out as one row of values, channel after channel."""

    kind = "flatten"
    title = "Flatten"
    family = "Shape"
    keywords = "vector"
    when_to_use = "Use it before joining a picture to a row, or before an Output. A dense layer flattens by itself."
    formula = "y[(channel · height + row) · width + column] = x[channel, row, column]"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.flatten(inputs[0])


@dataclass(frozen=True)
class Reshape(Layer):
    """Reads the same values, in the same order, as another shape."""

    kind = "reshape"
    title = "Reshape"
    family = "Shape"
    keywords = "view unflatten"
    when_to_use = "Use it to turn a row back into a picture, as in a decoder. To swap axes, use Permute."
    formula = "flatten(y) = flatten(x)"

    shape: Annotated[
        tuple[int, ...],
        Setting(
            "The new shape. One length may be -1, for whatever is left.",
            minimum=-1,
            tip="With a -1, it goes on fitting when the layers before it change.",
        ),
    ] = (-1,)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 in self.shape or self.shape.count(-1) > 1:
            raise SettingError(f"Shape must have lengths of at least 1, and at most one -1, not {self.summary}.")

    @property
    def summary(self) -> str:
        return format_shape(self.shape)

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        known = abs(math.prod(self.shape))
        shape = tuple(x.size // known if length == -1 else length for length in self.shape)
        if math.prod(shape) != x.size:
            raise MismatchError(
                f"{'a multiple of ' if -1 in self.shape else ''}{known:,} values to make {self.summary}",
                f"Choose lengths that multiply to {x.size:,}.",
            )
        return program.reshape(x, shape)


@dataclass(frozen=True)
class Permute(Layer):
    """Puts the axes in another order. The order 1 0 turns channels×length into steps×features."""

    kind = "permute"
    title = "Permute"
    family = "Shape"
    keywords = "transpose swap axes"
    when_to_use = (
        "Use it between a 1-D convolution, which takes channels×length, and a sequence layer, which takes "
        "steps×features."
    )
    formula = "axis k of y = axis order[k] of x"

    order: Annotated[
        tuple[int, ...],
        Setting(
            "The old axes, counted from 0, in their new order.",
            minimum=0,
            maximum=MOST_AXES - 1,
            tip="Use 1 0 to swap two axes, and 1 2 0 to put a picture's channels last.",
        ),
    ] = (1, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if sorted(self.order) != list(range(len(self.order))):
            raise SettingError(f"Order must name each axis from 0 to {len(self.order) - 1} once, not {self.summary}.")

    @property
    def summary(self) -> str:
        return " ".join(map(str, self.order))

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        if len(x.shape) != len(self.order):
            raise MismatchError(
                f"{len(self.order)} axes for the order {self.summary}", f"Give an order of {len(x.shape)} axes."
            )
        return program.permute(x, self.order)


@dataclass(frozen=True)
class Slice(Layer):
    """Cuts a value into equal parts, each with an output of its own. The last part also takes what is left over."""

    kind = "slice"
    title = "Slice"
    family = "Shape"
    keywords = "split chunk"
    when_to_use = "Use it to send different channels down different branches."
    formula = "[y₁, y₂, …] = x along the axis, each ⌊length / parts⌋ long but the last"

    parts: Annotated[
        int, Setting("How many parts come out.", minimum=2, maximum=32, tip="Raise it to get another output.")
    ] = 2
    axis: Axis = 0

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return tuple(Port(f"part {number + 1}") for number in range(self.parts))

    @property
    def summary(self) -> str:
        return f"{self.parts} parts"

    def lower(self, program: Builder, *inputs: Value) -> tuple[Value, ...]:
        (x,) = inputs
        axis = axis_of(x, self.axis)
        length, left_over = divmod(x.shape[axis], self.parts)
        if not length:
            raise MismatchError(
                f"a length of at least {self.parts} on axis {axis}", "Use fewer parts, or another axis."
            )
        last = self.parts - 1
        return tuple(
            program.slice(x, axis, part * length, length + left_over * (part == last)) for part in range(self.parts)
        )


@dataclass(frozen=True)
class Crop(Layer):
    """Keeps a stretch of one axis: some channels, some rows, or one step of a sequence."""

    kind = "crop"
    title = "Crop"
    family = "Shape"
    keywords = "narrow select cut trim"
    when_to_use = "Use it to take one step of a sequence, or to trim a branch to the size of another."
    formula = "y[i] = x[start + i] along the axis, for each i below the length"

    start: Annotated[int, Setting("The first place that is kept.", minimum=0, tip="Places count from 0.")] = 0
    length: Annotated[int, Setting("How many places are kept.", minimum=1, tip="The axis stays, even with 1.")] = 1
    axis: Axis = 0

    @property
    def summary(self) -> str:
        return f"{self.start} to {self.start + self.length - 1}" if self.length > 1 else f"place {self.start}"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        axis, end = axis_of(x, self.axis), self.start + self.length
        if end > x.shape[axis]:
            raise MismatchError(f"a length of at least {end} on axis {axis}", "Lower the start or the length.")
        return program.slice(x, axis, self.start, self.length)


@dataclass(frozen=True)
class ZeroPad(Layer):
    """Puts a border of zeros around an image, or at both ends of a signal."""

    kind = "zero-pad"
    title = "Zero padding"
    family = "Shape"
    stem = "pad"
    keywords = "border margin"
    when_to_use = (
        "Use it to bring a picture to the size that later layers need. Convolutions and pools can also pad by "
        "themselves."
    )
    formula = "y = x inside, and 0 in the border\nlength out = length + 2 · padding"

    padding: Annotated[
        Size, Setting("The zeros on each side.", minimum=0, maximum=4096, tip="2 turns 28×28 into 32×32.")
    ] = 1

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.pad(inputs[0], [(0, 0), *((size, size) for size in spatial_sizes(inputs[0], self.padding))])
