"""An engine's memory on the device."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from layerloom.core.arrays import Array
from layerloom.core.engine.cuda.device import Device, Span


@dataclass(eq=False)
class Store:
    """Room for `size` numbers that outlast a step. It is allocated when first used, so a plan can be measured first."""

    size: int
    dtype: DTypeLike
    span: Span | None = None

    @property
    def nbytes(self) -> int:
        return self.size * np.dtype(self.dtype).itemsize


class Memory:
    """Every routine works in the one `arena`, which holds nothing from one run to the next."""

    def __init__(self, device: Device, dtype: np.dtype[Any]) -> None:
        self.device, self.dtype = device, dtype
        self.arena = Store(0, dtype)

    def span(self, store: Store) -> Span:
        store.span = store.span or self.device.allocate(store.nbytes)
        return store.span

    def release(self, stores: Iterable[Store]) -> None:
        for store in stores:
            if store.span:
                self.device.free(store.span)
                store.span = None

    def arena_of(self, size: int) -> Span:
        if size > self.arena.size:
            self.release([self.arena])
            self.arena = Store(size, self.dtype)
        try:
            return self.span(self.arena)
        finally:
            # What couldn't be had mustn't be asked for again by a routine that needs less.
            self.arena.size *= self.arena.span is not None

    def write(self, store: Store, numbers: ArrayLike, first: int = 0) -> None:
        array = np.ascontiguousarray(numbers, store.dtype)
        self.device.upload(self.span(store).part(first * array.itemsize, array.nbytes), array)

    def read(self, store: Store, count: int, first: int = 0) -> Array:
        array = np.empty(count, store.dtype)
        self.device.download(self.span(store).part(first * array.itemsize, array.nbytes), array)
        return array
