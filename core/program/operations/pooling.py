"""Pooling."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.operations.patches import gather_patches, scatter_patches
from layerloom.core.program.window import Window


@dataclass(frozen=True, eq=False)
class Pool(Operation):
    window: Window

    @property
    def multiply_adds(self) -> int:
        return self.y.size * self.window.taps


@dataclass(frozen=True, eq=False)
class MaxPool(Pool):
    """The largest value in each window. Of equal ones, the first gets the gradient. A second output is its tap."""

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        patches = gather_patches(x, self.window, -np.inf)
        won = patches.argmax(-1)[..., None] == np.arange(self.window.taps)

        def pullback(dy: Array) -> tuple[Array]:
            return (scatter_patches(won * dy.reshape(*won.shape[:3], 1), self.window, x.shape),)

        outputs = patches.max(-1), patches.argmax(-1).astype(x.dtype)
        return tuple(each.reshape(len(x), *self.y.shape) for each in outputs[: len(self.outputs)]), pullback


@dataclass(frozen=True, eq=False)
class AveragePool(Pool):
    """The mean of each window. Padding counts as zeros."""

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        patches = gather_patches(x, self.window)

        def pullback(dy: Array) -> tuple[Array]:
            shares = np.broadcast_to(dy.reshape(*patches.shape[:3], 1) / self.window.taps, patches.shape)
            return (scatter_patches(shares, self.window, x.shape),)

        return (patches.mean(-1).reshape(len(x), *self.y.shape),), pullback


@dataclass(frozen=True, eq=False)
class Spread(Operation):
    """The reverse of a pool: each pixel gets the sum of the inputs whose windows cover it."""

    window: Window

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        shares = np.repeat(x.reshape(*x.shape[:2], -1, 1), self.window.taps, -1)
        y = scatter_patches(shares, self.window, (len(x), *self.y.shape))
        return (y,), lambda dy: (gather_patches(dy, self.window).sum(-1).reshape(x.shape),)


@dataclass(frozen=True, eq=False)
class Unpool(Operation):
    """Puts each value where its window's maximum was, and 0 elsewhere. Where windows share a maximum, the last wins."""

    window: Window

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        x, taps = (each.reshape(*each.shape[:2], -1) for each in inputs)
        pixels = self.window.pixels(self.y.shape[1:])
        places = pixels[np.arange(len(pixels)), taps.astype(int)]
        owners = np.full((*x.shape[:2], self.y.size // self.y.shape[0]), -1)
        for pixel in range(len(pixels)):
            np.put_along_axis(owners, places[..., [pixel]], pixel, -1)
        y = np.where(owners >= 0, np.take_along_axis(x, owners, -1), 0)

        def pullback(dy: Array) -> tuple[Array, None]:
            owns = np.take_along_axis(owners, places, -1) == np.arange(len(pixels))
            return (owns * np.take_along_axis(dy.reshape(y.shape), places, -1)).reshape(inputs[0].shape), None

        return (y.reshape(len(x), *self.y.shape),), pullback
