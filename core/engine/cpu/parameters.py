"""All weights in one flat block, packed as the kernels read them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.memory import aligned_zeros, whole_lines
from layerloom.core.program.values import Weight


@dataclass(frozen=True, eq=False)
class Packing:
    """`places` has the weight's own shape, and gives each number's offset in a stretch of `size`."""

    places: Array
    size: int


@dataclass(frozen=True, eq=False)
class Repacked:
    """A second arrangement of a weight, refreshed after each update: numbers = block[sources]."""

    weight: Weight
    sources: Array
    numbers: Array


class Parameters:
    """Steps declare their weights' packings, then `allocate` lays them out: first the trainable, then the frozen.

    The block ends with a zero, which is the source of all padding.
    """

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype
        self.packings: dict[Weight, Packing] = {}
        self.offsets: dict[Weight, int] = {}
        self.repacked: dict[Hashable, Repacked] = {}
        self.trainable_size = 0
        self.block = aligned_zeros(1, dtype)

    def declare(self, weight: Weight, pack: Callable[[], Packing]) -> None:
        if weight not in self.packings:
            self.packings[weight] = pack()

    def allocate(self) -> None:
        size = 0
        for weight in sorted(self.packings, key=lambda weight: not weight.trainable):
            self.offsets[weight] = size
            size += whole_lines(self.packings[weight].size)
            if weight.trainable:
                self.trainable_size = size
        self.block = aligned_zeros(size + 1, self.dtype)

    def repack(self, weight: Weight, purpose: Hashable, pack: Callable[[], Packing]) -> Array:
        if (weight, purpose) not in self.repacked:
            packing = pack()
            sources = np.full(packing.size, len(self.block) - 1, np.int32)
            sources[packing.places] = self.offsets[weight] + self.packings[weight].places
            numbers = aligned_zeros(packing.size, self.dtype)
            numbers[:] = self.block[sources]
            self.repacked[weight, purpose] = Repacked(weight, sources, numbers)
        return self.repacked[weight, purpose].numbers

    def read(self, weight: Weight, block: Array) -> Array:
        """A copy of one weight's part of a block that is laid out like this one, in the weight's own layout."""
        return np.ascontiguousarray(block[self.offsets[weight] :].take(self.packings[weight].places))

    def write(self, weight: Weight, block: Array, array: Array) -> None:
        if array.shape != weight.shape:
            raise ValueError(f"“{weight.name}” must have the shape {weight.shape}, not {array.shape}")
        block[self.offsets[weight] :][self.packings[weight].places] = array

    def refresh(self) -> None:
        for copy in self.repacked.values():
            copy.numbers[:] = self.block[copy.sources]
