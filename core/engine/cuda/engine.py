"""A program and its weights, resident on the graphics card."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine import open_engine
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.inlets import source_type
from layerloom.core.engine.cuda.kernels.update import find_infinite
from layerloom.core.engine.cuda.learner import Learner
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.cuda.opening import compile_kernels, open_device
from layerloom.core.engine.cuda.parameters import Parameters
from layerloom.core.engine.cuda.plan import Plan
from layerloom.core.engine.cuda.routine import Routine
from layerloom.core.engine.cuda.tape import Tape
from layerloom.core.engine.devices import DeviceFullError
from layerloom.core.engine.door import TooLargeError, check_counts, check_weights, checked_precision
from layerloom.core.engine.feed import Feed
from layerloom.core.engine.verdicts import Trace, Verdicts
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value, Weight

_FORWARD_BATCH = 256
_MOST_PASSES = 8


class CudaEngine:
    """The processor's `Engine` says what each method does."""

    def __init__(self, program: Program, weights: Weights, dtype: DTypeLike) -> None:
        compile_kernels(checked_precision(dtype).name)
        check_weights(sum(weight.size for weight in program.weights))
        self._program, self._device = program, open_device()
        self._memory = Memory(self._device, np.dtype(dtype))
        self._parameters = Parameters(program, self._memory)
        self._passes: dict[Hashable, _Pass] = {}
        self._forward_batch = _FORWARD_BATCH
        tape, block = Tape(self._device.geometry), self._parameters.block
        self._found = Store(tape.blocks_for(block.size), np.int32)
        tape.by_threads(find_infinite, block.size, x=block, found=self._found, size=block.size)
        self._check = Routine(tape.calls, self._memory)
        try:
            self.load(weights)
            self._memory.span(self._parameters.spare)
        except BaseException as error:
            self.close()
            if isinstance(error, DeviceFullError):
                raise DeviceFullError(
                    f"{error} No batch size would fit: use smaller layers, or the processor."
                ) from None
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._device.close()

    def load(self, weights: Weights) -> None:
        self._parameters.load_all(weights)

    def load_one(self, weight: Weight, array: Array) -> None:
        self._parameters.load(weight, array)

    def read_one(self, weight: Weight) -> Array:
        return self._parameters.read(weight)

    def weights(self, dtype: DTypeLike | None = None) -> Weights:
        return self._parameters.snapshot(dtype)

    def weights_are_finite(self) -> bool:
        self._check.run()
        return not self._memory.read(self._found, self._found.size).any()

    def learner(self, feed: Feed, optimiser: Optimiser, *, batch: int, shards: int, seed: int) -> Learner:
        """The card takes a batch whole, whatever the `shards`. If it has no room, the engine is closed."""
        check_counts(batch=batch, shards=shards)
        try:
            return Learner(self._program, self._memory, self._parameters, feed, optimiser, batch, seed)
        except BaseException:
            self.close()
            raise

    def forward(self, feed: Feed, rows: Array, wanted: Sequence[Value]) -> tuple[list[Array], Verdicts]:
        results = [np.empty((len(rows), *value.shape), self._memory.dtype) for value in wanted]
        losses, hits = np.empty((2, len(self._program.objectives) * bool(feed.targets), 1, len(rows)))
        done = 0
        while done < len(rows):
            part = slice(done, min(done + self._forward_batch, len(rows)))
            try:
                values, verdicts = self._pass(feed, wanted, part.stop - done).run(feed, rows[part], done)
            except (DeviceFullError, TooLargeError):
                if part.stop - done == 1:
                    raise
                self._forget_passes(0)
                self._forward_batch = (part.stop - done) // 2
                continue
            losses[..., part], hits[..., part], done = verdicts.losses, verdicts.hits, part.stop
            for result, numbers in zip(results, values, strict=True):
                result[part] = numbers.reshape(-1, *result.shape[1:])
        return results, Verdicts(losses, hits)

    def trace(
        self, feed: Feed, rows: Array, wanted: Sequence[Value], seeds: Mapping[Value, Array] | None = None
    ) -> Trace:
        """Looking inside a network is the processor's work, as it is for the views."""
        with open_engine(self._program, self.weights(), 1, self._memory.dtype) as engine:
            return engine.trace(feed, rows, wanted, seeds)

    def _pass(self, feed: Feed, wanted: Sequence[Value], samples: int) -> "_Pass":
        parts = (*feed.inputs.items(), *feed.targets.items())
        key = (samples, *wanted, *((layer, type(each), source_type(each, self._memory)) for layer, each in parts))
        found = self._passes.pop(key, None)
        self._forget_passes(_MOST_PASSES - 1)
        self._passes[key] = found or _Pass(self._program, self._memory, self._parameters, feed, wanted, samples)
        return self._passes[key]

    def _forget_passes(self, kept: int) -> None:
        while len(self._passes) > kept:
            self._passes.pop(next(iter(self._passes))).close()


class _Pass:
    """Takes a batch of one size forward."""

    def __init__(
        self,
        program: Program,
        memory: Memory,
        parameters: Parameters,
        feed: Feed,
        wanted: Sequence[Value],
        samples: int,
    ) -> None:
        self._plan = Plan(program, memory, feed, wanted, training=False)
        self._plan.make_room(1, samples)
        tape = self._plan.record(samples)
        self._wanted: list[Buffer] = [tape.buffers[value] for value in wanted]
        self._routine = Routine(tape.calls, memory, parameters, self._wanted)

    def run(self, feed: Feed, rows: Array, start: int) -> tuple[list[Array], Verdicts]:
        self._plan.stage(feed, rows[None], start=start)
        self._routine.run()
        return [self._routine.read(buffer) for buffer in self._wanted], self._plan.verdicts(1, len(rows))

    def close(self) -> None:
        self._routine.close()
