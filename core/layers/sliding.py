"""What convolutions and pools share: a window that must fit what arrives."""

from typing import Literal, TypeAlias

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.program.builder import MismatchError
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window

Size: TypeAlias = int | tuple[int, int]


def per_axis(size: Size, axes: int) -> Shape:
    return (size,) * axes if isinstance(size, int) else size


def space_of(x: Value, axes: int) -> Shape:
    """The spatial axes of a value that must have channels and `axes` more."""
    if len(x.shape) != axes + 1:
        form, example = ("channels×height×width", "1×28×28") if axes == 2 else ("channels×length", "3×128")
        raise MismatchError(
            f"{form}, such as {example}",
            "Move it before the layer that flattens the data, or give the input a shape of that form.",
        )
    return x.shape[1:]


def fit_window(x: Value, size: Shape, stride: Shape, padding: Size | Literal["same"], dilation: Size = 1) -> Window:
    axes = len(size)
    space = space_of(x, axes)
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
            f"at least {format_shape((x.shape[0], *smallest))} for its {format_shape(window.extent)} window",
            f"Make the window {format_shape(largest)} or smaller, add padding, or shrink less before it.",
        )
    return window
