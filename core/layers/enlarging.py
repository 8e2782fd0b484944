"""Layers that undo a pool's shrinking."""

from dataclasses import dataclass
from typing import Annotated

from layerloom.core.arrays import format_shape
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.pooling import Windowed
from layerloom.core.layers.sliding import Size, space_of, spatial_sizes
from layerloom.core.layers.weighted import Scaled
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class MaxUnpool(Layer):
    """Undoes a max pool: puts each value where the maximum was, and 0 elsewhere.

    Turn on “Places” in the pool, and wire that output here. The result has the size that the pool was given.
    """

    kind = "max-unpool"
    title = "Max unpooling"
    family = "Enlarging"
    stem = "unpool"
    keywords = "decoder segnet"
    when_to_use = "Use it in a decoder that must keep edges sharp, with no weights to learn."
    formula = "y[place of each maximum] = x, and 0 elsewhere"

    @property
    def input_ports(self) -> tuple[Port, ...]:
        return Port("in"), Port("places", "index")

    def lower(self, program: Builder, *inputs: Value) -> Value:
        x, places = inputs
        if x.shape != places.shape:
            raise MismatchError(
                f"{format_shape(places.shape)}, like its places", "Change the channels or the size before it to agree."
            )
        return program.max_unpool(x, places)


@dataclass(frozen=True)
class _AvgUnpool(Windowed, Scaled):
    family = "Enlarging"
    stem = "unpool"
    keywords = "decoder"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        window = Window(self.per_axis(self.window), self.steps, self.per_axis(0), self.per_axis(0), self.per_axis(1))
        spread = program.spread(x, window, window.covered(space_of(x, self.axes)))
        return program.rescale(spread, *self.make_weights(program, x.shape[:1], x.shape[:1], fans=(1, window.taps)), 0)


@dataclass(frozen=True)
class AvgUnpool2d(_AvgUnpool):
    """Spreads each pixel over a window, adding where windows overlap, then applies a learned scale and offset."""

    kind = "avg-unpool2d"
    title = "Average unpooling 2-D"
    when_to_use = "Use it in a decoder, to mirror a trainable average pool."
    formula = "y = w[channel] · Σ x + b[channel], over the windows that cover the pixel"


@dataclass(frozen=True)
class AvgUnpool1d(_AvgUnpool):
    """Spreads each step over a window, adding where windows overlap, then applies a learned scale and offset."""

    kind = "avg-unpool1d"
    title = "Average unpooling 1-D"
    axes = 1
    when_to_use = "Use it in a decoder, to mirror a trainable average pool."
    formula = "y = w[channel] · Σ x + b[channel], over the windows that cover the step"


@dataclass(frozen=True)
class Upsample(Layer):
    """Enlarges an image or a signal by repeating each value."""

    kind = "upsample"
    title = "Upsampling"
    family = "Enlarging"
    keywords = "nearest resize decoder"
    when_to_use = (
        "Follow it with a convolution in a decoder. That enlarges without the chequering of a transposed convolution."
    )
    formula = "y[channel, r, c] = x[channel, ⌊r / factor⌋, ⌊c / factor⌋]"

    factor: Annotated[
        Size,
        Setting(
            "How many times larger it becomes.",
            minimum=1,
            maximum=1024,
            tip="Match the pool or the stride that it undoes.",
        ),
    ] = 2

    @property
    def summary(self) -> str:
        return f"×{self.factor}" if isinstance(self.factor, int) else format_shape(self.factor)

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.repeat(inputs[0], (1, *spatial_sizes(inputs[0], self.factor)))
