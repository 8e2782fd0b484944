"""Sums of products: dense layers and convolutions."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.operations.base import Operation, Twin, TwinRun
from layerloom.core.program.operations.patches import gather_patches, scatter_patches
from layerloom.core.program.values import Weight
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
class Convolve(Operation):
    """Slides weight[out, in, ...] over the spatial axes, without flipping it."""

    weight: Weight
    bias: Weight | None
    window: Window

    @property
    def multiply_adds(self) -> int:
        return self.y.size * self.weight.size // self.y.shape[0]

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        (x,) = inputs
        patches = gather_patches(x, self.window)
        weight = run.weights[self.weight].reshape(*self.weight.shape[:2], -1)
        y = np.einsum("nipt,oit->nop", patches, weight, optimize=True)
        if self.bias:
            y += run.weights[self.bias][:, None]

        def pullback(dy: Array) -> tuple[Array]:
            dy = dy.reshape(y.shape)
            run.add_gradient(self.weight, np.einsum("nop,nipt->oit", dy, patches, optimize=True))
            if self.bias:
                run.add_gradient(self.bias, dy.sum((0, 2)))
            return (scatter_patches(np.einsum("nop,oit->nipt", dy, weight, optimize=True), self.window, x.shape),)

        return (y.reshape(len(x), *self.y.shape),), pullback
