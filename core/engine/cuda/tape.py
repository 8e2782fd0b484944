"""Records the launches that take a batch forward, and then backward. A value lies in memory as NumPy would hold it."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.geometry import Geometry, Tile
from layerloom.core.engine.cuda.kernel import Kernel
from layerloom.core.engine.cuda.memory import Store
from layerloom.core.engine.door import check_values
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.values import Value, Weight


@dataclass(frozen=True)
class Within:
    """A buffer from `offset` on."""

    whole: Buffer
    offset: int


# An array is a table that is copied to the device once. None is a pointer that the kernel won't follow.
Place: TypeAlias = Buffer | Within | Weight | Store | Array | None
Argument: TypeAlias = Place | int | float


@dataclass(frozen=True, eq=False)
class Call:
    kernel: Kernel
    blocks: int
    arguments: dict[str, Argument]
    tile: Tile | None = None

    @property
    def buffers(self) -> list[Buffer]:
        whole = (each.whole if isinstance(each, Within) else each for each in self.arguments.values())
        return [each for each in whole if isinstance(each, Buffer)]


@dataclass(frozen=True)
class Bend:
    """An activation that a kernel ends with: below 0 it multiplies by `slope`, and then it clamps."""

    slope: float = 1.0
    low: float = -math.inf
    high: float = math.inf


STRAIGHT = Bend()


@dataclass(frozen=True, eq=False)
class Splits:
    """Where a weight's gradient lies in `Tape.parts`: each number is the sum of `count` that lie `stride` apart."""

    starts: Array
    stride: int
    count: int


class Tape:
    """`wanted` values are never fused away. With `step_keys` it is in the training phase."""

    def __init__(
        self,
        geometry: Geometry,
        samples: int = 1,
        operations: Sequence[Operation] = (),
        wanted: Collection[Value] = (),
        clock: Store | None = None,
        step_keys: Store | None = None,
    ) -> None:
        self.geometry, self.samples, self.clock, self.step_keys = geometry, samples, clock, step_keys
        self.is_training = step_keys is not None
        self.calls: list[Call] = []
        self.buffers: dict[Value, Buffer] = {}
        self.absorbed: set[Operation] = set()
        self.parts = Buffer(0)
        self.splits: dict[Weight, Splits] = {}
        self._wanted = set(wanted)
        self._gradients: dict[Buffer, Buffer] = {}
        self._backward: list[tuple[Buffer, Callable[[Buffer], None]]] = []
        self._readers: dict[Value, list[Operation]] = defaultdict(list)
        for operation in operations:
            for value in operation.inputs:
                self._readers[value].append(operation)

    def blocks_for(self, items: int) -> int:
        return max(1, min(-(-items // self.geometry.threads), self.geometry.most_blocks))

    def by_threads(self, kernel: Kernel, items: int, /, **arguments: Argument) -> None:
        self.calls.append(Call(kernel, self.blocks_for(items), arguments))

    def by_blocks(self, kernel: Kernel, items: int, tile: Tile | None = None, /, **arguments: Argument) -> None:
        self.calls.append(Call(kernel, min(items, self.geometry.most_blocks), arguments, tile))

    def new(self, size: int, *sources: Buffer | Weight | None) -> Buffer:
        """Room for `size` numbers for each sample, which are computed from `sources`."""
        check_values(size * self.samples)
        learns = any(each.learns if isinstance(each, Buffer) else each and each.trainable for each in sources)
        return Buffer(size * self.samples, self.is_training and learns)

    def result(self, operation: Operation) -> Buffer:
        sources = (self.buffers[value] for value in operation.inputs)
        made = self.buffers[operation.y] = self.new(operation.y.size, *sources, *operation.weights)
        return made

    def absorb_bend(self, value: Value) -> Bend:
        """If all that reads a value is ReLU or a relative, the caller does that work too, in the value's buffer."""
        readers = self._readers[value]
        if value in self._wanted or len(readers) != 1 or not isinstance(reader := readers[0], Apply):
            return STRAIGHT
        # The backward pass sees only the result, so that must show which side of 0 a number came from.
        bends = {"relu": Bend(low=0.0), "clamp": Bend(1.0, reader.a, reader.b)}
        bend = (
            Bend(reader.a) if reader.function == "leaky-relu" and reader.a > 0 else bends.get(reader.function, STRAIGHT)
        )
        if bend != STRAIGHT:
            self.absorbed.add(reader)
            self.buffers[reader.y] = self.buffers[value]
        return bend

    def backward(self, result: Buffer) -> Callable[[Callable[[Buffer], None]], None]:
        """Decorates what is to be recorded, given the result's gradient, if training needs it."""
        return lambda record: self._backward.append((result, record))

    def gradient_into(self, buffer: Buffer, in_place_of: Buffer | None = None) -> tuple[Buffer, bool]:
        """Where a gradient goes, and whether to add it because another is there already."""
        add = buffer in self._gradients
        return self._gradients.setdefault(buffer, in_place_of or Buffer(buffer.size)), add

    def gradient_room(self, size: int, count: int, starts: dict[Weight | None, Array]) -> Within:
        """Room for `count` splits of `size` numbers, in each of which those of a weight lie at its `starts`."""
        first = self.parts.size
        self.parts.size += size * count
        check_values(self.parts.size)
        for weight, places in starts.items():
            if weight and weight.trainable:
                self.splits[weight] = Splits(first + np.ravel(places), size, count)
        return Within(self.parts, first)

    def record_backward(self) -> None:
        for result, record in reversed(self._backward):
            if result in self._gradients:
                record(self._gradients[result])


def learns(*weights: Weight | None) -> bool:
    return any(weight and weight.trainable for weight in weights)
