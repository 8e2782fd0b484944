"""A tape laid out in the device's memory, and ready to be replayed."""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer, place_buffers
from layerloom.core.engine.cuda.device import Launch, Replay, Span
from layerloom.core.engine.cuda.kernel import Variant
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.cuda.parameters import Parameters
from layerloom.core.engine.cuda.tape import Argument, Call, Within
from layerloom.core.program.values import Weight

_ALIGNMENT = 16


class Routine:
    """Making one takes nothing of the device. `kept` buffers can be read after a run."""

    def __init__(
        self, calls: Sequence[Call], memory: Memory, parameters: Parameters | None = None, kept: Sequence[Buffer] = ()
    ) -> None:
        self._memory, self._parameters = memory, parameters
        self._offsets, self._arena_size = place_buffers([*(call.buffers for call in calls), kept])
        self._tables: dict[bytes, int] = {}  # where each lies; layers of one shape share theirs
        self._table_store = Store(0, np.uint8)
        self._calls = [self._with_tables_placed(call) for call in calls]
        self._stores = {each for call in calls for each in call.arguments.values() if isinstance(each, Store)}
        self._replay: Replay | None = None
        self._arena: Store | None = None

    @property
    def table_bytes(self) -> int:
        return self._table_store.nbytes

    def bytes_lacking(self) -> int:
        """What it has yet to allocate."""
        arena = self._memory.arena
        growth = max(self._arena_size - (arena.size if arena.span else 0), 0) * self._memory.dtype.itemsize
        return growth + sum(store.nbytes for store in (*self._stores, self._table_store) if not store.span)

    def prepare(self) -> Replay:
        """The arena moves when another routine outgrows it, and a replay holds addresses."""
        arena = self._memory.arena_of(self._arena_size)
        if self._replay is None or self._arena is not self._memory.arena:
            if self._replay:
                self._replay.close()
                self._replay = None
            for content, start in self._tables.items():
                self._memory.write(self._table_store, np.frombuffer(content, np.uint8), start)
            self._tables = {}
            launches = [
                Launch(variant, blocks, tuple(self._resolve(each, arena) for each in arguments))
                for variant, blocks, arguments in self._calls
            ]
            self._replay, self._arena = self._memory.device.prepare(launches), self._memory.arena
        return self._replay

    def run(self, times: int = 1) -> None:
        self.prepare()(times)

    def read(self, buffer: Buffer) -> Array:
        return self._memory.read(self._memory.arena, buffer.size, self._offsets[buffer])

    def close(self) -> None:
        """Frees its stores too, so it is for a routine that shares none."""
        if self._replay:
            self._replay.close()
        self._memory.release([self._table_store, *self._stores])

    def _with_tables_placed(self, call: Call) -> tuple[Variant, int, list[Argument | slice]]:
        variant = Variant(call.kernel, self._memory.dtype, call.tile)
        if call.arguments.keys() != call.kernel.parameters.keys():
            raise TypeError(f"{call.kernel.name} was given {list(call.arguments)}")
        arguments: list[Argument | slice] = []
        for name, (is_pointer, dtype) in zip(call.kernel.parameters, variant.arguments, strict=True):
            argument = call.arguments[name]
            if is_pointer == isinstance(argument, int | float | np.number):
                raise TypeError(f"{call.kernel.name} was given {argument!r} for {name}")
            arguments.append(
                self._place_table(argument.astype(dtype).tobytes()) if isinstance(argument, np.ndarray) else argument
            )
        return variant, call.blocks, arguments

    def _place_table(self, content: bytes) -> slice:
        if content not in self._tables:
            self._tables[content] = self._table_store.size
            self._table_store.size += -(-len(content) // _ALIGNMENT) * _ALIGNMENT
        return slice(self._tables[content], self._tables[content] + len(content))

    def _resolve(self, argument: Argument | slice, arena: Span) -> Span | int | float:
        memory, itemsize = self._memory, self._memory.dtype.itemsize
        match argument:
            case None:
                return arena.part(0, 0)
            case Buffer():
                return arena.part(self._offsets[argument] * itemsize, argument.size * itemsize)
            case Within(whole, offset):
                return arena.part((self._offsets[whole] + offset) * itemsize, (whole.size - offset) * itemsize)
            case Weight():
                assert self._parameters
                start = self._parameters.offsets[argument]
                return memory.span(self._parameters.block).part(start * itemsize, argument.size * itemsize)
            case Store():
                return memory.span(argument)
            case slice():
                return memory.span(self._table_store).part(argument.start, argument.stop - argument.start)
        assert not isinstance(argument, np.ndarray)
        return argument
