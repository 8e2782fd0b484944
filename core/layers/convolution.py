"""Convolutions, and their transposes."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from layerloom.core.arrays import Array, Shape, format_shape
from layerloom.core.layers.sliding import Size, Sliding, fit_window, space_of
from layerloom.core.layers.weighted import Weighted
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Filters(Sliding, Weighted):
    family = "Convolution"

    channels: Annotated[
        int,
        Setting(
            "How many filters to learn.",
            minimum=1,
            maximum=65_536,
            tip="Start with 16 or 32, and double it whenever the size is halved.",
        ),
    ] = 16
    kernel: Annotated[
        Size, Setting("The size of each filter.", minimum=1, maximum=1024, tip="3 is usual. 1 only mixes the channels.")
    ] = 3
    stride: Annotated[
        Size,
        Setting(
            "How far the filter moves at a time.",
            minimum=1,
            maximum=1024,
            tip="2 halves the size, or doubles it in a transposed convolution.",
        ),
    ] = 1
    padding: Annotated[
        Size | Literal["same"],
        Setting(
            "The border on each side. With “same”, only the stride changes the size.",
            minimum=0,
            maximum=1024,
            tip="Use “same” in a branch that will be added to another.",
        ),
    ] = 0
    bias: Annotated[
        bool, Setting("Add a learned offset to each channel.", tip="Turn it off when batch normalisation follows.")
    ] = True
    dilation: Annotated[
        Size,
        Setting(
            "How far apart the filter's taps lie.",
            minimum=1,
            maximum=1024,
            tip="Raise it to see further with no more weights.",
        ),
    ] = 1
    groups: Annotated[
        int | Literal["depthwise"],
        Setting(
            "Splits the channels into groups that don't mix. “depthwise” gives each input its own.",
            minimum=1,
            tip="“depthwise”, followed by a 1×1 convolution, makes a much smaller model.",
        ),
    ] = 1
    table: Annotated[
        tuple[str, ...] | Literal["all"],
        Setting(
            "Which input channel (a row) feeds which output channel (a column).",
            label="Connections",
            tip="It is for reproducing LeNet-5. Otherwise leave it at “all”.",
        ),
    ] = "all"

    @property
    def summary(self) -> str:
        return f"{self.channels} @ {format_shape(self.per_axis(self.kernel))}"

    def applies(self, name: str) -> bool:
        return self.groups == 1 if name == "table" else super().applies(name)

    def grid_size(self, name: str, *inputs: Shape) -> tuple[int, int]:
        return inputs[0][0], self.channels

    def _groups(self, x: Value) -> int:
        groups = x.shape[0] if self.groups == "depthwise" else self.groups
        if x.shape[0] % groups or self.channels % groups:
            raise MismatchError(
                f"both those {x.shape[0]} channels and its own {self.channels} to split into {groups} equal groups",
                "Change the groups or the channels.",
            )
        return groups

    def _links(self, x: Value) -> Array | None:
        """The table as [input channel, output channel]."""
        if self.table == "all" or not self.applies("table"):
            return None
        if (len(self.table), len(self.table[0])) != (x.shape[0], self.channels):
            raise MismatchError(
                f"{x.shape[0]}×{self.channels} connections for that, and its table has "
                f"{len(self.table)}×{len(self.table[0])}",
                "Edit the table, or set it to “all”.",
            )
        return np.array([[tick == "1" for tick in row] for row in self.table])

    def _filters(self, program: Builder, channels: Shape, links: Array | None) -> tuple[Weight, Weight | None]:
        mask = None if links is None else links.reshape(*links.shape, *[1] * self.axes)
        shape = (*channels, *self.per_axis(self.kernel))
        return self.make_weights(program, shape, (self.channels,) if self.bias else None, mask=mask)


@dataclass(frozen=True)
class Convolution(Filters):
    stem = "conv"
    keywords = "filter kernel cnn depthwise grouped dilated"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        window = fit_window(x, self.per_axis(self.kernel), self.per_axis(self.stride), self.padding, self.dilation)
        groups, links = self._groups(x), self._links(x)
        weights = self._filters(program, (self.channels, x.shape[0] // groups), None if links is None else links.T)
        return program.convolve(x, *weights, window, groups)


@dataclass(frozen=True)
class Conv2d(Convolution):
    """Slides small learned filters over an image. Each filter makes one channel that shows where its pattern is."""

    kind = "conv2d"
    title = "Convolution 2-D"
    when_to_use = (
        "The first choice for pictures and spectrograms, since it finds a pattern wherever it lies. Follow it with an "
        "activation."
    )
    formula = (
        "y[o, r, c] = Σ w[o, i, u, v] · x[i, r·s + u·d − p, c·s + v·d − p] + b[o]\n"
        "over the channels i and taps u, v; s is the stride, d the dilation and p the padding\n"
        "length out = ⌊(length + 2p − d·(kernel − 1) − 1) / s⌋ + 1"
    )


@dataclass(frozen=True)
class Conv1d(Convolution):
    """Slides small learned filters along a signal of channels×length, such as a sensor's readings."""

    kind = "conv1d"
    title = "Convolution 1-D"
    axes = 1
    when_to_use = (
        "The first choice for readings over time. It trains faster than a recurrent layer. Follow it with an "
        "activation."
    )
    formula = (
        "y[o, t] = Σ w[o, i, u] · x[i, t·s + u·d − p] + b[o]\n"
        "over the channels i and taps u; s is the stride, d the dilation and p the padding\n"
        "length out = ⌊(length + 2p − d·(kernel − 1) − 1) / s⌋ + 1"
    )


@dataclass(frozen=True)
class Transposed(Filters):
    stem = "deconv"
    keywords = "deconvolution upconvolution decoder"

    output_padding: Annotated[
        Size,
        Setting(
            "Extra length at the far end, less than the stride.",
            minimum=0,
            maximum=1023,
            tip="Use it to get back an odd pixel that a stride lost.",
        ),
    ] = 0

    def applies(self, name: str) -> bool:
        return self.padding != "same" if name == "output_padding" else super().applies(name)

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        window, space = self._geometry(x)
        groups = self._groups(x)
        weights = self._filters(program, (x.shape[0], self.channels // groups), self._links(x))
        return program.convolve_transposed(x, *weights, window, (self.channels, *space), groups)

    def _geometry(self, x: Value) -> tuple[Window, Shape]:
        size, stride, narrow = self.per_axis(self.kernel), self.per_axis(self.stride), space_of(x, self.axes)
        if self.padding == "same":
            space = tuple(length * step for length, step in zip(narrow, stride, strict=True))
            return fit_window(Value((1, *space)), size, stride, "same", self.dilation), space
        padding, extra = self.per_axis(self.padding), self.per_axis(self.output_padding)
        if any(more >= step for more, step in zip(extra, stride, strict=True)):
            raise MismatchError(f"an output padding below its stride of {format_shape(stride)}", "Lower it.")
        window = Window(size, stride, padding, padding, self.per_axis(self.dilation))
        space = tuple(length + more for length, more in zip(window.covered(narrow), extra, strict=True))
        if min(space) < 1:
            raise MismatchError(f"more than that to cut a border of {format_shape(padding)} from", "Lower the padding.")
        return window, space


@dataclass(frozen=True)
class ConvTranspose2d(Transposed):
    """Enlarges an image: each pixel paints a learned pattern into the result. A stride of 2 about doubles the size."""

    kind = "conv-transpose2d"
    title = "Transposed convolution 2-D"
    when_to_use = (
        "Use it in a decoder or a U-Net, to get back to the input's size. A kernel that the stride divides avoids a "
        "chequered result."
    )
    formula = (
        "y[o, r·s + u·d − p, c·s + v·d − p] gains w[i, o, u, v] · x[i, r, c], then b[o]\n"
        "s is the stride, d the dilation and p the padding\n"
        "length out = (length − 1)·s − 2p + d·(kernel − 1) + 1 + output padding"
    )


@dataclass(frozen=True)
class ConvTranspose1d(Transposed):
    """Lengthens a signal: each step paints a learned pattern into the result."""

    kind = "conv-transpose1d"
    title = "Transposed convolution 1-D"
    axes = 1
    when_to_use = "Use it in a decoder that rebuilds a signal."
    formula = (
        "y[o, t·s + u·d − p] gains w[i, o, u] · x[i, t], then b[o]\n"
        "s is the stride, d the dilation and p the padding\n"
        "length out = (length − 1)·s − 2p + d·(kernel − 1) + 1 + output padding"
    )
