"""All of a program's weights in one block, in their own layouts, the trainable ones first."""

import itertools
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.door import array_of, checked_weight
from layerloom.core.program.program import Program
from layerloom.core.program.values import Weight


class Parameters:
    def __init__(self, program: Program, memory: Memory) -> None:
        self._memory = memory
        self.trainable = [weight for weight in program.weights if weight.trainable]
        order = [*self.trainable, *(weight for weight in program.weights if not weight.trainable)]
        *starts, size = itertools.accumulate((weight.size for weight in order), initial=0)
        self.offsets = dict(zip(order, starts, strict=True))
        self.trainable_size = sum(weight.size for weight in self.trainable)
        self.block, self.spare = Store(size, memory.dtype), Store(size, memory.dtype)

    def load(self, weight: Weight, array: Array) -> None:
        self._memory.write(self.block, checked_weight(weight, array), self.offsets[weight])

    def load_all(self, weights: Weights) -> None:
        self._memory.write(self.block, self.joined({each: array_of(each, weights) for each in self.offsets}))

    def read(self, weight: Weight) -> Array:
        return self._memory.read(self.block, weight.size, self.offsets[weight]).reshape(weight.shape)

    def joined(self, arrays: Mapping[Weight, Array]) -> Array:
        """The block's start, from an array for each weight in it."""
        parts = [checked_weight(weight, arrays[weight]).ravel() for weight in list(self.offsets)[: len(arrays)]]
        return np.concatenate(parts) if parts else np.empty(0)

    def parted(self, block: Array) -> dict[Weight, Array]:
        """The reverse of `joined`."""
        within = ((weight, at) for weight, at in self.offsets.items() if at < len(block))
        return {weight: block[at : at + weight.size].reshape(weight.shape) for weight, at in within}

    def snapshot(self, dtype: DTypeLike | None) -> Weights:
        """The weights as they are now. Training goes on while they are copied, and only a reader waits."""

        def read(raw: Array) -> Weights:
            with np.errstate(over="ignore"):
                block = np.array(raw.view(self._memory.dtype), dtype)
            block.flags.writeable = False
            weights: dict[str, dict[str, Array]] = {}
            for weight, array in self.parted(block).items():
                weights.setdefault(weight.layer, {})[weight.name] = array
            return weights

        if not self.offsets:
            return {}
        return _Arriving(self._memory.device.fetch(self._memory.span(self.block), self._memory.span(self.spare), read))


class _Arriving(Mapping[str, Mapping[str, Array]]):
    def __init__(self, future: Future[object]) -> None:
        self._future = cast("Future[Weights]", future)

    def __getitem__(self, layer: str) -> Mapping[str, Array]:
        return self._future.result()[layer]

    def __iter__(self) -> Iterator[str]:
        return iter(self._future.result())

    def __len__(self) -> int:
        return len(self._future.result())

    def __reduce__(self) -> tuple[Any, ...]:
        """For a worker to send it."""
        return dict, (self._future.result(),)
