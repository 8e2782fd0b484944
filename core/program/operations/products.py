"""Sums of products: dense layers and convolutions."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.operations.patches import gather_patches, scatter_patches
from layerloom.core.program.values import Value, Weight
from layerloom.core.program.window import Window


@dataclass(frozen=True, eq=False)
class Product(Operation):
    """y = x · weightᵀ + bias, over the last axis."""

    weight: Weight
    bias: Weight | None

    @property
    def multiply_adds(self) -> int:
        return self.y.size * self.x.shape[-1]

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        weight = run.weights[self.weight]

        def pullback(dy: Array) -> tuple[Array]:
            rows = dy.reshape(-1, dy.shape[-1])
            run.add_gradient(self.weight, rows.T @ x.reshape(len(rows), -1))
            if self.bias:
                run.add_gradient(self.bias, rows.sum(0))
            return (dy @ weight,)

        return (x @ weight.T + (run.weights[self.bias] if self.bias else 0),), pullback


@dataclass(frozen=True, eq=False)
class PairProduct(Operation):
    """The matrix product of two values, over their last two axes."""

    @property
    def multiply_adds(self) -> int:
        return self.y.size * self.x.shape[-1]

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        a, b = inputs
        return (a @ b,), lambda dy: (dy @ b.swapaxes(-1, -2), a.swapaxes(-1, -2) @ dy)


@dataclass(frozen=True, eq=False)
class Convolve(Operation):
    """The window slides over the wide side, and each of its places is a pixel of the narrow side.

    The weight is [narrow channels, wide channels / groups, ...], and is not flipped. A convolution goes from wide to
    narrow; a transposed one from narrow to wide.
    """

    weight: Weight
    bias: Weight | None
    window: Window
    groups: int = 1
    transposed: bool = False

    @property
    def wide(self) -> Value:
        return self.y if self.transposed else self.x

    @property
    def narrow(self) -> Value:
        return self.x if self.transposed else self.y

    @property
    def is_depthwise(self) -> bool:
        """Whether each of several channels has one filter of its own."""
        return 1 < self.groups == self.x.shape[0] == self.y.shape[0]

    @property
    def multiply_adds(self) -> int:
        return self.weight.free_size * self.narrow.size // self.narrow.shape[0]

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        samples, groups = len(x), self.groups
        weight = self.weight.masked(run.weights[self.weight]).reshape(
            groups, -1, self.weight.shape[1], self.window.taps
        )

        def patches(wide: Array) -> Array:
            return gather_patches(wide, self.window).reshape(samples, groups, weight.shape[2], -1, self.window.taps)

        def grouped(narrow: Array) -> Array:
            return narrow.reshape(samples, groups, weight.shape[1], -1)

        def to_narrow(wide: Array) -> Array:
            narrow: Array = np.einsum("ngipt,goit->ngop", patches(wide), weight, optimize=True)
            return narrow.reshape(samples, *self.narrow.shape)

        def to_wide(narrow: Array) -> Array:
            spread = np.einsum("ngop,goit->ngipt", grouped(narrow), weight, optimize=True)
            spread = spread.reshape(samples, self.wide.shape[0], -1, self.window.taps)
            return scatter_patches(spread, self.window, (samples, *self.wide.shape))

        def pullback(dy: Array) -> tuple[Array]:
            narrow, wide = (x, dy) if self.transposed else (dy, x)
            run.add_gradient(self.weight, np.einsum("ngop,ngipt->goit", grouped(narrow), patches(wide), optimize=True))
            if self.bias:
                run.add_gradient(self.bias, dy.sum((0, *range(2, dy.ndim))))
            return (to_narrow(dy) if self.transposed else to_wide(dy),)

        y = to_wide(x) if self.transposed else to_narrow(x)
        return (y + run.weights[self.bias].reshape(-1, *[1] * (y.ndim - 2)) if self.bias else y,), pullback
