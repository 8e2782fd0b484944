"""What the builder asks of shapes. Each raises `ValueError`."""

from functools import lru_cache

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def require_numbers(shape: Shape) -> Shape:
    # This runs for every operation, so its message is made only on failure.
    if min(shape, default=0) <= 0:
        raise ValueError(f"the shape {format_shape(shape)} holds nothing")
    return shape


def require_shape(item: Value | Weight | None, shape: Shape) -> None:
    if item is not None and item.shape != shape:
        raise ValueError(f"{format_shape(item.shape)} was given where {format_shape(shape)} is needed")


def checked_axis(x: Value, axis: int) -> int:
    if not -len(x.shape) <= axis < len(x.shape):
        raise ValueError(f"{format_shape(x.shape)} has no axis {axis}")
    return axis % len(x.shape)


def require_groups(weight: Weight, window: Window, groups: int, wide_channels: int) -> None:
    require(wide_channels % groups == weight.shape[0] % groups == 0, f"the channels don't make {groups} groups")
    require_shape(weight, (weight.shape[0], wide_channels // groups, *window.size))


@lru_cache(1024)
def slide(window: Window, space: Shape) -> Shape:
    require(min(window.size + window.stride + window.dilation) > 0 <= min(window.before + window.after), "bad window")
    if len(space) != len(window.size) or min(places := window.output(space)) < 1:
        raise ValueError(f"the window doesn't fit {format_shape(space)}")
    return places


def slide_within(window: Window, x: Value) -> Shape:
    within = all(max(pads) < size for size, *pads in zip(window.size, window.before, window.after, strict=True))
    require(within and set(window.dilation) == {1}, "a window lies wholly in the padding")
    return slide(window, x.shape[1:])
