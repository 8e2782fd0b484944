"""What convolutions and pools share: a window that must fit what arrives."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import ClassVar, Literal, TypeAlias

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.layers.base import Layer
from layerloom.core.program.builder import MismatchError
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window
from layerloom.core.settings import Field

Size: TypeAlias = int | tuple[int, int]


@dataclass(frozen=True)
class Sliding(Layer):
    """A layer that comes in a 2-D and a 1-D form. In the 1-D form, each `Size` setting takes just one number."""

    axes: ClassVar[int] = 2

    @classmethod
    def fields(cls) -> tuple[Field, ...]:
        return tuple(
            replace(field, kind="integer") if field.takes_single and cls.axes == 1 else field
            for field in super().fields()
        )

    def per_axis(self, size: Size) -> Shape:
        return per_axis(size, self.axes)


def per_axis(size: Size, axes: int) -> Shape:
    return (size,) * axes if isinstance(size, int) else size


def space_of(x: Value, axes: int) -> Shape:
    """The spatial axes of a value that must have channels and `axes` more."""
    if len(x.shape) != axes + 1:
        form, example = ("channels×height×width", "1×28×28") if axes == 2 else ("channels×length", "3×128")
        remedy = {
            1: "Move it before the layer that flattens the data, or put a Reshape before it.",
            2: "Use this layer's 1-D form, or put a Reshape before it.",
            3: "Use this layer's 2-D form, or put a Reshape before it.",
        }.get(len(x.shape), "Put a Reshape before it.")
        raise MismatchError(f"{form}, such as {example}", remedy)
    return x.shape[1:]


def spatial_sizes(x: Value, size: Size) -> Shape:
    """For a layer that takes both images and signals: a size for each axis after the channels."""
    axes = 1 if len(x.shape) == 2 and isinstance(size, int) else 2
    if len(x.shape) != axes + 1:
        raise MismatchError("channels×height×width, or channels×length with one number", "Put a Reshape before it.")
    return per_axis(size, axes)


def fit_window(x: Value, size: Shape, stride: Shape, padding: Size | Literal["same"], dilation: Size = 1) -> Window:
    return _window_over(x.shape[0], space_of(x, len(size)), size, stride, padding, dilation)


@lru_cache(1024)
def _window_over(
    channels: int, space: Shape, size: Shape, stride: Shape, padding: Size | Literal["same"], dilation: Size
) -> Window:
    axes = len(size)
    none = (0,) * axes
    window = Window(size, stride, none, none, per_axis(dilation, axes))
    if padding == "same":
        spans = zip(space, window.extent, stride, strict=True)
        totals = [max(extent - (length - 1) % step - 1, 0) for length, extent, step in spans]
        before, after = tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)
    else:
        before = after = per_axis(padding, axes)
    window = Window(size, stride, before, after, window.dilation)
    if not window.fits(space):
        smallest = tuple(max(extent - 2 * pad, 1) for extent, pad in zip(window.extent, before, strict=True))
        axes_now = zip(size, window.padded(space), window.dilation, strict=True)
        largest = tuple(min(taps, (length - 1) // gap + 1) for taps, length, gap in axes_now)
        raise MismatchError(
            f"at least {format_shape((channels, *smallest))} for its {format_shape(window.extent)} window",
            f"Make the window {format_shape(largest)} or smaller, add padding, or shrink less before it.",
        )
    return window
