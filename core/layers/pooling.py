"""Layers that shrink an image by summing up each window."""

from dataclasses import dataclass
from typing import Annotated, Literal

from layerloom.core.arrays import format_shape
from layerloom.core.layers.base import Layer
from layerloom.core.layers.sliding import Size, fit_window, per_axis
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class _Pool2d(Layer):
    family = "Pooling"
    stem = "pool"

    window: Annotated[Size, Setting("The size of the area that becomes one pixel.", minimum=1, maximum=1024)] = 2
    stride: Annotated[
        Size | Literal["window"],
        Setting("How far the window moves at a time. “window” moves it by its own size.", minimum=1, maximum=1024),
    ] = "window"
    padding: Annotated[Size, Setting("A border on each side, up to half the window.", minimum=0, maximum=512)] = 0

    @property
    def summary(self) -> str:
        return format_shape(per_axis(self.window, 2))

    def _fit(self, program: Builder, x: Value) -> Window:
        size = per_axis(self.window, 2)
        window = fit_window(x, size, size if self.stride == "window" else per_axis(self.stride, 2), self.padding)
        if any(2 * pad > length for pad, length in zip(window.before, size, strict=True)):
            most = format_shape(tuple(length // 2 for length in size))
            raise MismatchError(
                f"padding of at most {most}, half its {format_shape(size)} window", "Lower the padding."
            )
        space = x.shape[1:]
        left_over = window.left_over(space)
        if any(left_over):
            used = tuple(length - spare for length, spare in zip(space, left_over, strict=True))
            program.advise(
                f"The {format_shape(size)} window doesn't divide {format_shape(x.shape)}: only the first "
                f"{format_shape(used)} pixels are used. To use them all, add padding here or in the layer before."
            )
        return window


@dataclass(frozen=True)
class MaxPool2d(_Pool2d):
    """Shrinks an image by keeping the largest value in each window."""

    kind = "max-pool2d"
    title = "Max pooling 2-D"
    keywords = "maxpool downsample"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.max_pool(inputs[0], self._fit(program, inputs[0]))


@dataclass(frozen=True)
class AvgPool2d(_Pool2d):
    """Shrinks an image by taking the mean of each window."""

    kind = "avg-pool2d"
    title = "Average pooling 2-D"
    keywords = "avgpool mean downsample"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.average_pool(inputs[0], self._fit(program, inputs[0]))
