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
    """The largest value in each window. Of equal ones, the first gets the gradient."""

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        patches = gather_patches(x, self.window, -np.inf)
        won = patches.argmax(-1)[..., None] == np.arange(self.window.taps)

        def pullback(dy: Array) -> tuple[Array]:
            return (scatter_patches(won * dy.reshape(*won.shape[:3], 1), self.window, x.shape),)

        return (patches.max(-1).reshape(len(x), *self.y.shape),), pullback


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
