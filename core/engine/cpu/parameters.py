"""All weights in one flat block, packed as the kernels read them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import whole_lines
from layerloom.core.engine.cpu.memory import aligned_zeros
from layerloom.core.engine.door import check_weights, checked_weight
from layerloom.core.program.values import Weight


@dataclass(frozen=True, eq=False)
class Packing:
    """`places` has the weight's own shape, and gives each number's offset in a stretch of `size`."""

    places: Array
    size: int


@dataclass(frozen=True, eq=False)
class Repacked:
    """Another arrangement of a weight, refreshed after each update: numbers = block[sources]."""

    packing: Packing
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
        self.repacked: dict[Weight, dict[str, Repacked]] = {}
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
        check_weights(size)
        self.block = aligned_zeros(size + 1, self.dtype)
        for weight, copy in self.copies:
            self._link(weight, copy)

    @property
    def copies(self) -> list[tuple[Weight, Repacked]]:
        return [(weight, copy) for weight, copies in self.repacked.items() for copy in copies.values()]

    def repack(self, weight: Weight, purpose: str, pack: Callable[[], Packing]) -> Array:
        """One for each `purpose`, since an engine's plans fuse differently, and so read a weight differently."""
        copies = self.repacked.setdefault(weight, {})
        if purpose not in copies:
            packing = pack()
            numbers = aligned_zeros(packing.size, self.dtype)
            copies[purpose] = Repacked(packing, np.zeros(packing.size, np.int32), numbers)
            if weight in self.offsets:
                self._link(weight, copies[purpose])
        return copies[purpose].numbers

    def read(self, weight: Weight, block: Array) -> Array:
        """A copy of one weight's part of a block that is laid out like this one, in the weight's own layout."""
        return np.ascontiguousarray(block[self.offsets[weight] :].take(self.packings[weight].places))

    def write(self, weight: Weight, block: Array, array: Array) -> None:
        block[self.offsets[weight] :][self.packings[weight].places] = checked_weight(weight, array)

    def load(self, weight: Weight, array: Array) -> None:
        self.write(weight, self.block, array)
        for copy in self.repacked.get(weight, {}).values():
            copy.numbers[:] = self.block[copy.sources]

    def _link(self, weight: Weight, copy: Repacked) -> None:
        copy.sources[:] = len(self.block) - 1
        copy.sources[copy.packing.places] = self.offsets[weight] + self.packings[weight].places
        copy.numbers[:] = self.block[copy.sources]
