"""Convolutions."""

from dataclasses import dataclass
from typing import Annotated, Literal

from layerloom.core.arrays import format_shape
from layerloom.core.layers.sliding import Size, fit_window, per_axis
from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.builder import Builder
from layerloom.core.program.values import Value
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Conv2d(Weighted):
    """Slides small learned filters over an image. Each filter makes one channel that shows where its pattern is."""

    kind = "conv2d"
    title = "Convolution 2-D"
    family = "Convolution"
    stem = "conv"
    keywords = "filter kernel cnn"

    channels: Annotated[int, Setting("How many filters to learn.", minimum=1, maximum=65_536)] = 16
    kernel: Annotated[Size, Setting("The size of each filter, in pixels.", minimum=1, maximum=1024)] = 3
    stride: Annotated[Size, Setting("How far the filter moves at a time.", minimum=1, maximum=1024)] = 1
    padding: Annotated[
        Size | Literal["same"],
        Setting("Zeros added on each side. “same” adds enough to keep the size.", minimum=0, maximum=1024),
    ] = 0
    bias: Annotated[bool, Setting("Add a learned offset to each channel.")] = True

    @property
    def summary(self) -> str:
        return f"{self.channels} @ {format_shape(per_axis(self.kernel, 2))}"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        window = fit_window(x, per_axis(self.kernel, 2), per_axis(self.stride, 2), self.padding)
        shape = (self.channels, x.shape[0], *window.size)
        weight = self.make_weight(program, shape, x.shape[0] * window.taps, self.channels * window.taps)
        return program.convolve(x, weight, self.make_bias(program, self.channels) if self.bias else None, window)
