"""The geometry of a window that slides over an image or a sequence."""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, Shape


@dataclass(frozen=True)
class Window:
    """Each field has one number per spatial axis. `before` and `after` are the padding."""

    size: Shape
    stride: Shape
    before: Shape
    after: Shape
    dilation: Shape

    @property
    def taps(self) -> int:
        return math.prod(self.size)

    @property
    def extent(self) -> Shape:
        return tuple(gap * (size - 1) + 1 for size, gap in zip(self.size, self.dilation, strict=True))

    def padded(self, space: Shape) -> Shape:
        return tuple(map(sum, zip(space, self.before, self.after, strict=True)))

    def fits(self, space: Shape) -> bool:
        return all(extent <= length for extent, length in zip(self.extent, self.padded(space), strict=True))

    def output(self, space: Shape) -> Shape:
        axes = zip(self.padded(space), self.extent, self.stride, strict=True)
        return tuple((length - extent) // stride + 1 for length, extent, stride in axes)

    def covered(self, places: Shape) -> Shape:
        """The least space that has so many places for the window: the reverse of `output`."""
        axes = zip(places, self.stride, self.extent, self.before, self.after, strict=True)
        return tuple((count - 1) * stride + extent - before - after for count, stride, extent, before, after in axes)

    def left_over(self, space: Shape) -> Shape:
        """How many real pixels at the far end of each axis no window reaches."""
        axes = zip(self.padded(space), self.extent, self.stride, self.after, strict=True)
        return tuple(max((length - extent) % stride - after, 0) for length, extent, stride, after in axes)

    def pixels(self, space: Shape) -> Array:
        """For each output pixel and tap, the flat number of the input pixel under it, or -1 in the padding."""
        numbers = np.arange(math.prod(space)).reshape(space)
        padded = np.pad(numbers, list(zip(self.before, self.after, strict=True)), constant_values=-1)
        windows = np.lib.stride_tricks.sliding_window_view(padded, self.extent)
        chosen = tuple(slice(None, None, step) for step in (*self.stride, *self.dilation))
        return windows[chosen].reshape(-1, self.taps)

    def readers(self, space: Shape) -> Array:
        """For each input pixel and tap, the flat number of the output pixel that reads it through that tap, or -1."""
        pixels = self.pixels(space)
        readers = np.full((math.prod(space) + 1, self.taps), -1)
        readers[pixels, np.arange(self.taps)] = np.arange(len(pixels))[:, None]
        return readers[:-1]
