"""Layers that shrink an image or a signal by summing up each window."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.sliding import Size, Sliding, fit_window
from layerloom.core.layers.weighted import Scaled
from layerloom.core.program.builder import Builder, MismatchError
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window
from layerloom.core.settings import Setting


@dataclass(frozen=True)
class Windowed(Sliding):
    window: Annotated[
        Size, Setting("The size of the area that one value stands for.", minimum=1, maximum=1024, tip="2 is usual.")
    ] = 2
    stride: Annotated[
        Size | Literal["window"],
        Setting(
            "How far the window moves at a time. “window” moves it by its own size.",
            minimum=1,
            maximum=1024,
            tip="Make it less than the window for windows that overlap.",
        ),
    ] = "window"

    @property
    def summary(self) -> str:
        return format_shape(self.per_axis(self.window))

    @property
    def steps(self) -> Shape:
        return self.per_axis(self.window if self.stride == "window" else self.stride)


@dataclass(frozen=True)
class Pool(Windowed):
    family = "Pooling"
    stem = "pool"

    padding: Annotated[
        Size,
        Setting(
            "A border on each side, up to half the window.",
            minimum=0,
            maximum=512,
            tip="Use it when the window doesn't fit, or leaves pixels over.",
        ),
    ] = 0

    def _fit(self, program: Builder, x: Value, round_up: bool = False) -> Window:
        size = self.per_axis(self.window)
        window = fit_window(x, size, self.steps, self.padding)
        if any(2 * pad > length for pad, length in zip(window.before, size, strict=True)):
            most = format_shape(tuple(length // 2 for length in size))
            raise MismatchError(
                f"padding of at most {most}, half its {format_shape(size)} window", "Lower the padding."
            )
        space = x.shape[1:]
        if round_up:
            return _rounded_up(window, space)
        left_over = window.left_over(space)
        if any(left_over):
            used = tuple(length - spare for length, spare in zip(space, left_over, strict=True))
            program.advise(
                f"The {format_shape(size)} window doesn't divide {format_shape(x.shape)}: only the first "
                f"{format_shape(used)} pixels are used. To use them all, add padding here or in the layer before."
            )
        return window


def _rounded_up(window: Window, space: Shape) -> Window:
    """Adds a last, partial window wherever one would start on a real pixel."""
    after = []
    for length, size, stride, pad in zip(space, window.size, window.stride, window.before, strict=True):
        missing = -(length + 2 * pad - size) % stride
        after.append(pad + missing if pad + missing < size else pad)
    return replace(window, after=tuple(after))


@dataclass(frozen=True)
class _MaxPool(Pool):
    keywords = "maxpool downsample"

    round_up: Annotated[
        bool,
        Setting(
            "Keep a last window that only partly fits.", tip="Turn it on for odd sizes, so that no pixel is left out."
        ),
    ] = False
    places: Annotated[
        bool,
        Setting(
            "Add an output that says where each maximum was, for max unpooling.",
            tip="Turn it on only when a max unpooling layer needs it.",
        ),
    ] = False

    @property
    def output_ports(self) -> tuple[Port, ...]:
        return (Port("out"), Port("places", "index")) if self.places else (Port("out"),)

    def lower(self, program: Builder, *inputs: Value) -> Value | tuple[Value, Value]:
        window = self._fit(program, inputs[0], self.round_up)
        return program.max_pool_with_places(inputs[0], window) if self.places else program.max_pool(inputs[0], window)


@dataclass(frozen=True)
class _AvgPool(Pool):
    keywords = "avgpool mean downsample"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.average_pool(inputs[0], self._fit(program, inputs[0]))


@dataclass(frozen=True)
class _TrainableAvgPool(Pool, Scaled):
    keywords = "subsampling learned lenet"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        (x,) = inputs
        window = self._fit(program, x)
        weights = self.make_weights(program, x.shape[:1], x.shape[:1], fans=(window.taps, 1))
        return program.rescale(program.average_pool(x, window), *weights, axis=0)


@dataclass(frozen=True)
class MaxPool2d(_MaxPool):
    """Shrinks an image by keeping the largest value in each window."""

    kind = "max-pool2d"
    title = "Max pooling 2-D"
    when_to_use = (
        "Put it after a convolution and its activation, so that later layers see more of the picture and cost less."
    )
    formula = "y = the largest x in the window\nlength out = ⌊(length + 2 · padding − window) / stride⌋ + 1"


@dataclass(frozen=True)
class AvgPool2d(_AvgPool):
    """Shrinks an image by taking the mean of each window."""

    kind = "avg-pool2d"
    title = "Average pooling 2-D"
    when_to_use = "Use it instead of max pooling where the amount of something matters more than its presence."
    formula = (
        "y = Σ x / n, over the window's n places; padding counts as 0\n"
        "length out = ⌊(length + 2 · padding − window) / stride⌋ + 1"
    )


@dataclass(frozen=True)
class TrainableAvgPool2d(_TrainableAvgPool):
    """Takes the mean of each window of an image, then applies a learned scale and offset to each channel."""

    kind = "trainable-avg-pool2d"
    title = "Trainable average pooling 2-D"
    when_to_use = "Use it to reproduce LeNet-5. Newer networks use max pooling or a stride."
    formula = (
        "y = w[channel] · mean of the window + b[channel]\nlength out = ⌊(length + 2 · padding − window) / stride⌋ + 1"
    )


@dataclass(frozen=True)
class MaxPool1d(_MaxPool):
    """Shortens a signal by keeping the largest value in each window."""

    kind = "max-pool1d"
    title = "Max pooling 1-D"
    axes = 1
    when_to_use = (
        "Put it after a convolution and its activation, so that later layers see a longer stretch and cost less."
    )
    formula = "y = the largest x in the window\nlength out = ⌊(length + 2 · padding − window) / stride⌋ + 1"


@dataclass(frozen=True)
class AvgPool1d(_AvgPool):
    """Shortens a signal by taking the mean of each window."""

    kind = "avg-pool1d"
    title = "Average pooling 1-D"
    axes = 1
    when_to_use = "Use it to smooth and shorten a noisy signal."
    formula = (
        "y = Σ x / n, over the window's n places; padding counts as 0\n"
        "length out = ⌊(length + 2 · padding − window) / stride⌋ + 1"
    )


@dataclass(frozen=True)
class TrainableAvgPool1d(_TrainableAvgPool):
    """Takes the mean of each window of a signal, then applies a learned scale and offset to each channel."""

    kind = "trainable-avg-pool1d"
    title = "Trainable average pooling 1-D"
    axes = 1
    when_to_use = "Use it to reproduce older networks. Newer ones use max pooling or a stride."
    formula = (
        "y = w[channel] · mean of the window + b[channel]\nlength out = ⌊(length + 2 · padding − window) / stride⌋ + 1"
    )


@dataclass(frozen=True)
class GlobalPool(Layer):
    family = "Pooling"
    stem = "pool"
    keywords = "adaptive 1-D 2-D"

    def _whole(self, x: Value) -> Window:
        space = x.shape[1:]
        if not space:
            raise MismatchError(
                "an image or a signal, such as 8×7×7", "Move it before the layer that flattens the data."
            )
        return fit_window(x, space, space, 0)


@dataclass(frozen=True)
class GlobalAvgPool(GlobalPool):
    """Gives the mean of each channel of an image or a signal, as one row. It needs no weights, whatever the size."""

    kind = "global-avg-pool"
    title = "Global average pooling"
    when_to_use = (
        "Put it between the last convolution and the last dense layer. It makes a model much smaller than flattening "
        "does."
    )
    formula = "y[channel] = mean of x[channel] over all places"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.flatten(program.average_pool(inputs[0], self._whole(inputs[0])))


@dataclass(frozen=True)
class GlobalMaxPool(GlobalPool):
    """Gives the largest value of each channel of an image or a signal, as one row."""

    kind = "global-max-pool"
    title = "Global max pooling"
    when_to_use = "Use it when one small place decides the answer, such as a single defect or spike."
    formula = "y[channel] = the largest of x[channel] over all places"

    def lower(self, program: Builder, *inputs: Value) -> Value:
        return program.flatten(program.max_pool(inputs[0], self._whole(inputs[0])))
