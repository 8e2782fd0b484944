"""Records the kernel calls that take a few samples forward, and then backward."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from layerloom.core.arrays import Array, Shape
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu import layout as layouts
from layerloom.core.engine.cpu.instructions import Argument, Instruction
from layerloom.core.engine.cpu.layout import Layout
from layerloom.core.engine.cpu.memory import aligned_zeros
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.parameters import Parameters
from layerloom.core.engine.cpu.target import lanes_of, round_up
from layerloom.core.engine.door import check_values
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.values import Value, Weight

Kind = TypeVar("Kind", bound=Operation)


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in memory. Views share one buffer, and so one gradient."""

    buffer: Buffer
    layout: Layout

    @property
    def learns(self) -> bool:
        return self.buffer.learns


@dataclass(frozen=True, eq=False)
class Training:
    """What a training tape knows of its batch. `shared` holds the arrays through which its shards exchange sums.

    A `tracing` tape goes backward too, but in the test phase, and gives every value a gradient.
    """

    step_keys: Array
    batch: int
    shards: int
    shared: dict[Hashable, Array]
    tracing: bool = False


class Tape:
    """`wanted` values are never fused away."""

    def __init__(
        self,
        parameters: Parameters,
        operations: Sequence[Operation],
        wanted: Collection[Value],
        samples: int,
        training: Training | None = None,
    ) -> None:
        self.parameters = parameters
        self.samples = samples
        self.training = training
        self.in_training_phase = training is not None and not training.tracing
        self.batch, self.shards = (training.batch, training.shards) if training else (samples, 1)
        self.batch_start = np.zeros(1, np.int64)
        self.meetings: list[int] = []
        self.lanes = lanes_of(parameters.dtype)
        self.instructions: list[Instruction] = []
        self.tensors: dict[Value, Tensor] = {}
        self.absorbed: set[Operation] = set()
        self.layer = ""
        self._wanted = set(wanted)
        self._gradients: dict[Buffer, Buffer] = {}
        self._backward: list[tuple[str, Tensor, Callable[[Buffer], None]]] = []
        self._readers: dict[Value, list[Operation]] = defaultdict(list)
        for operation in operations:
            for value in operation.inputs:
                self._readers[value].append(operation)

    def call(self, kernel: Kernel, /, **arguments: Argument) -> None:
        self.instructions.append(Instruction(kernel, arguments, self.layer))

    def meet(self) -> None:
        """No shard goes on from here until all have come this far."""
        self.meetings.append(len(self.instructions))

    def shared(self, purpose: Hashable, size: int) -> Array:
        """An array with a row for each shard, the same on all their tapes."""
        assert self.training
        fresh = aligned_zeros(self.shards * size, self.parameters.dtype).reshape(self.shards, size)
        return self.training.shared.setdefault((purpose, self.shards), fresh)

    def along(self, shape: Shape, axis: int) -> Layout:
        return layouts.along(shape, axis, self.lanes)

    def plain(self, shape: Shape) -> Layout:
        return layouts.plain(shape, self.lanes)

    def pitch(self, length: int) -> int:
        return round_up(length, self.lanes)

    def reals(self, numbers: ArrayLike) -> Array:
        """A constant for a kernel to read, padded with zeros to whole vectors."""
        flat = np.ravel(numbers)
        table = aligned_zeros(self.pitch(len(flat)), self.parameters.dtype)
        table[: len(flat)] = flat
        return table

    def new(self, layout: Layout, *sources: Tensor | Weight | None) -> Tensor:
        """Room for a result that is computed from `sources`."""
        check_values(layout.size * self.samples)
        learns = any(source.learns if isinstance(source, Tensor) else source and source.trainable for source in sources)
        return Tensor(
            Buffer(layout.size * self.samples, self.training is not None and (learns or self.training.tracing)), layout
        )

    def absorb(self, value: Value, kind: type[Kind], suits: Callable[[Kind], bool] = lambda _: True) -> Kind | None:
        """The one operation that reads a value, if it is of this kind. The caller must then do its work too."""
        readers = self._readers[value]
        if value in self._wanted or len(readers) != 1 or not isinstance(readers[0], kind) or not suits(readers[0]):
            return None
        self.absorbed.add(readers[0])
        return readers[0]

    def backward(self, result: Tensor) -> Callable[[Callable[[Buffer], None]], None]:
        """Decorates what is to be recorded, given the result's gradient, if training needs it."""
        return lambda record: self._backward.append((self.layer, result, record))

    def gradient_into(self, tensor: Tensor, in_place_of: Buffer | None = None) -> tuple[Buffer, bool]:
        """Where a gradient goes, and whether to add it because another is there already.

        The first may take over the result's gradient, which nothing reads afterwards, and so stay in the cache.
        """
        add = tensor.buffer in self._gradients
        return self._gradients.setdefault(tensor.buffer, in_place_of or Buffer(tensor.buffer.size)), add

    def record_backward(self, on_complete: Callable[[Buffer, Buffer], None]) -> None:
        """`on_complete` gets each buffer that has a gradient, with that gradient, before it can be overwritten."""
        completed: set[Buffer] = set()
        for layer, result, record in reversed(self._backward):
            self.layer = layer
            if result.buffer in self._gradients:
                if result.buffer not in completed:
                    completed.add(result.buffer)
                    on_complete(result.buffer, self._gradients[result.buffer])
                record(self._gradients[result.buffer])
        for buffer, gradient in self._gradients.items():
            if buffer not in completed:
                on_complete(buffer, gradient)


def indices(numbers: ArrayLike) -> Array:
    table = np.asarray(numbers)
    if table.dtype != np.int32:
        check_values(table.max(initial=0))
    return np.ascontiguousarray(table, np.int32)


def doubles(*numbers: float) -> Array:
    return np.array(numbers, np.float64)
