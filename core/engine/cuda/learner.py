"""Training steps. A whole one, from gathering the batch to the update, is replayed as a CUDA graph."""

import bisect
import math
from collections.abc import Mapping

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.feeding import tick
from layerloom.core.engine.cuda.kernels.update import NUMBERS, merge_gradients, sum_squares, update
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.cuda.parameters import Parameters
from layerloom.core.engine.cuda.plan import Plan
from layerloom.core.engine.cuda.routine import Routine
from layerloom.core.engine.cuda.tape import Tape
from layerloom.core.engine.devices import DeviceFullError
from layerloom.core.engine.door import TooLargeError, check_steps, checked_means
from layerloom.core.engine.draws import Draws
from layerloom.core.engine.feed import Feed
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.program.optimiser import RULES, Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Weight
from layerloom.core.wording import size_in_words

_MOST_STEPS = 256
_MOST_STAGED_BYTES = 1 << 25
_WHOLE = slice(None)
_USABLE_SHARE = 0.9  # of the free memory: the driver rounds allocations up, and needs room for graphs


class Learner:
    """The processor's `Learner` says what each method does. Making one allocates what its steps need."""

    def __init__(
        self,
        program: Program,
        memory: Memory,
        parameters: Parameters,
        feed: Feed,
        optimiser: Optimiser,
        batch: int,
        seed: int,
    ) -> None:
        self._memory, self._parameters = memory, parameters
        self._feed, self._optimiser, self._seed = feed, optimiser, seed
        self._plan, self._batch = Plan(program, memory, feed, (), training=True), batch
        self._gradient, *self._state = (Store(parameters.trainable_size, memory.dtype) for _ in range(3))
        self._coefficients = Store(_MOST_STEPS * NUMBERS, memory.dtype)
        self._routines: dict[tuple[int, bool], Routine] = {}
        self._update: Routine | None = None
        free = _USABLE_SHARE * memory.device.free_bytes()
        spare = (free - self._bytes_for(batch)) / 2  # the other half is for validation
        if spare < 0:
            raise self._too_large(free)
        self._plan.keep_resident(feed, spare - _MOST_STAGED_BYTES)
        staged_steps = int(min(spare, _MOST_STAGED_BYTES)) // (batch * self._plan.bytes_for_a_sample)
        self.most_steps = max(1, min(_MOST_STEPS, staged_steps))
        self._plan.make_room(self.most_steps, batch)
        for store in self._state:
            memory.write(store, np.zeros(store.size))
        self._routine(batch, True).prepare()

    def train(self, rows: Array, first_step: int, rates: Array, share: slice = _WHOLE) -> Verdicts:
        check_steps(rows, share, self.most_steps, self._batch, rates)
        self._write_coefficients(first_step + np.arange(len(rows)), rates)
        return self._run(rows, first_step, share, updates=True)

    def gradients(self, rows: Array, step: int = 0, share: slice = _WHOLE) -> tuple[Verdicts, dict[Weight, Array]]:
        verdicts = self._run(rows[None], step, share, updates=False)
        return verdicts, self._parameters.parted(self._memory.read(self._gradient, self._gradient.size))

    def apply(self, gradients: Mapping[Weight, Array], step: int, rate: float) -> None:
        if self._update is None:
            self._record_update(tape := Tape(self._memory.device.geometry))
            self._update = Routine(tape.calls, self._memory, self._parameters)
        self._memory.write(
            self._gradient, self._parameters.joined({each: gradients[each] for each in self._parameters.trainable})
        )
        self._write_coefficients(np.array([step]), np.array([rate]))
        self._memory.write(self._plan.clock, 0)
        self._update.run()

    def loss(self, rows: Array, step: int = 0) -> float:
        return float(self._run(rows[None], step, _WHOLE, updates=False).total[0])

    def state(self) -> dict[Weight, Array]:
        first, second = (self._parameters.parted(self._memory.read(store, store.size)) for store in self._state)
        return {weight: np.stack([first[weight], second[weight]]) for weight in first}

    def load_state(self, state: Mapping[Weight, Array]) -> None:
        for number, store in enumerate(self._state):
            means = {weight: checked_means(weight, state[weight])[number] for weight in self._parameters.trainable}
            self._memory.write(store, self._parameters.joined(means))

    def _run(self, rows: Array, first_step: int, share: slice, *, updates: bool) -> Verdicts:
        check_steps(rows, share, self.most_steps, self._batch)
        steps, samples = rows[:, share].shape
        self._plan.stage(self._feed, rows, share, Draws(self._seed, first_step + np.arange(steps), share.start or 0))
        try:
            self._routine(samples, updates).run(steps)
        except DeviceFullError:
            raise self._too_large(self._memory.device.free_bytes()) from None
        return self._plan.verdicts(steps, samples)

    def _write_coefficients(self, steps: Array, rates: Array) -> None:
        shares = np.tile([1 - self._optimiser.momentum, 1 - self._optimiser.memory], (len(steps), 1))
        self._memory.write(self._coefficients, np.hstack([self._optimiser.coefficients(steps, rates), shares]))

    def _routine(self, samples: int, updates: bool) -> Routine:
        if (samples, updates) not in self._routines:
            self._routines[samples, updates] = self._record(samples, updates)
        return self._routines[samples, updates]

    def _record(self, samples: int, updates: bool) -> Routine:
        tape, size = self._plan.record(samples), self._gradient.size
        starts, strides, counts = np.zeros((3, size), np.int32)
        for weight, splits in tape.splits.items():
            own = slice(self._parameters.offsets[weight], self._parameters.offsets[weight] + weight.size)
            starts[own], strides[own] = splits.starts, splits.stride
            counts[own] = weight.masked(np.full(weight.shape, splits.count)).ravel()
        tables = {"starts": starts, "strides": strides, "counts": counts}
        tape.by_threads(merge_gradients, size, parts=tape.parts, gradient=self._gradient, size=size, **tables)
        if updates:
            self._record_update(tape)
            tape.by_threads(tick, 1, clock=self._plan.clock)
        return Routine(tape.calls, self._memory, self._parameters)

    def _record_update(self, tape: Tape) -> None:
        size = self._gradient.size
        squares = Buffer(min(tape.blocks_for(size), tape.geometry.threads) if self._optimiser.clip else 0)
        if squares.size:
            tape.by_blocks(sum_squares, squares.size, x=self._gradient, sums=squares, size=size)
        tape.by_threads(
            update,
            size,
            weights=self._parameters.block,
            gradients=self._gradient,
            first=self._state[0],
            second=self._state[1],
            clock=self._plan.clock,
            numbers=self._coefficients,
            squares=squares,
            square_count=squares.size,
            size=size,
            rule=RULES.index(self._optimiser.rule),
        )

    def _bytes_for(self, batch: int) -> float:
        """What is still to be allocated for steps of this size, taken one at a time.

        An epoch's last, smaller batch brings tables of its own.
        """
        try:
            routine = self._routine(batch, True) if batch == self._batch else self._record(batch, True)
        except TooLargeError:
            return math.inf
        return routine.bytes_lacking() + routine.table_bytes + batch * self._plan.bytes_for_a_sample

    def _too_large(self, free: float) -> DeviceFullError:
        sizes = [1 << power for power in range((self._batch - 1).bit_length())]
        fitting = bisect.bisect_left(sizes, True, key=lambda batch: self._bytes_for(batch) > free)
        remedy = (
            f"A batch size of {sizes[fitting - 1]:,} would fit."
            if fitting
            else "No batch size would fit: use smaller layers, or the processor."
        )
        spare = size_in_words(int(free))
        return DeviceFullError(
            f"The graphics card has {spare} to spare, too little for batches of {self._batch:,}. {remedy}"
        )
