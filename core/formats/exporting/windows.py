"""A window's padding in the terms of other frameworks, which pad both sides alike."""

from layerloom.core.arrays import Shape
from layerloom.core.program.window import Window


def rounds_up(window: Window, space: Shape) -> bool:
    """Whether a max pool's extra padding at the far end does just what `ceil_mode` does."""
    axes = zip(space, window.size, window.stride, window.before, strict=True)
    rounded = tuple(-((size - length - 2 * pad) // stride) + 1 for length, size, stride, pad in axes)
    fits = all(length + 2 * pad >= size for length, size, pad in zip(space, window.size, window.before, strict=True))
    return fits and window.before != window.after and rounded == window.output(space)


def spare(window: Window, narrow: Shape, wide: Shape) -> Shape:
    """How much of the wide side, at the far end of each axis, lies beyond the last window."""
    return tuple(length - covered for length, covered in zip(wide, window.covered(narrow), strict=True))
