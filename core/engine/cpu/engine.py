"""A program and its weights, resident on the processor."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array, Weights
from layerloom.core.engine.cpu.kernels.runner import run_alone
from layerloom.core.engine.cpu.learner import Learner
from layerloom.core.engine.cpu.native.checking import raise_faults
from layerloom.core.engine.cpu.plan import Plan, lay_out_parameters
from layerloom.core.engine.cpu.target import CHECKING
from layerloom.core.engine.cpu.team import Schedule, Team
from layerloom.core.engine.cpu.tracer import Tracer
from layerloom.core.engine.door import array_of, check_counts, checked_precision
from layerloom.core.engine.feed import Feed, Labels
from layerloom.core.engine.verdicts import Trace, Verdicts
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value, Weight

_FORWARD_BATCH = 128  # for each thread
_MOST_TRACERS = 4
_FORWARD_NUMBERS = 1 << 22  # the most results that one call holds


class Engine:
    """Use it from one thread at a time."""

    def __init__(self, program: Program, weights: Weights, threads: int, dtype: DTypeLike) -> None:
        check_counts(threads=threads)
        self._program, self._threads = program, threads
        self._parameters = lay_out_parameters(program, checked_precision(dtype))
        self._team = Team(threads)
        self._plans: dict[Hashable, Plan] = {}
        self._schedules: dict[tuple[Plan, int], Schedule] = {}
        self._tracers: dict[Hashable, Tracer] = {}
        self.load(weights)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._team.close()

    def load(self, weights: Weights) -> None:
        for weight in self._program.weights:
            self.load_one(weight, array_of(weight, weights))

    def load_one(self, weight: Weight, array: Array) -> None:
        self._parameters.load(weight, array)

    def read_one(self, weight: Weight) -> Array:
        return self._parameters.read(weight, self._parameters.block)

    def weights(self, dtype: DTypeLike | None = None) -> Weights:
        """A read-only copy."""
        weights: dict[str, dict[str, Array]] = {}
        for weight in self._program.weights:
            array = np.asarray(self.read_one(weight), dtype)
            array.flags.writeable = False
            weights.setdefault(weight.layer, {})[weight.name] = array
        return weights

    def weights_are_finite(self) -> bool:
        return bool(np.isfinite(self._parameters.block).all())

    def learner(self, feed: Feed, optimiser: Optimiser, *, batch: int, shards: int, seed: int) -> Learner:
        check_counts(batch=batch, shards=shards)
        return Learner(
            self._program, self._parameters, self._team, feed, optimiser, batch=batch, shards=shards, seed=seed
        )

    def forward(self, feed: Feed, rows: Array, wanted: Sequence[Value]) -> tuple[list[Array], Verdicts]:
        """The wanted values in the test phase, and verdicts if the feed has targets. No sample affects another."""
        plan = self._forward_plan(feed, wanted, len(rows))
        results = [np.empty((len(rows), *value.shape), self._parameters.dtype) for value in wanted]
        verdicts = np.empty((len(plan.objectives), len(rows), 2))
        for first in range(0, len(rows), plan.batch):
            part = slice(first, first + plan.batch)
            samples = len(rows[part])
            if (plan, samples) not in self._schedules:
                self._schedules[plan, samples] = Schedule(plan.phases(samples))
            plan.bind(feed, rows[None, part], start=first)
            self._team.run(self._schedules[plan, samples], 1)
            verdicts[:, part] = plan.verdicts[:, 0, :samples]
            for value, result in zip(wanted, results, strict=True):
                result[part] = plan.results[value][0, :samples]
        shares = np.array([objective.weight for objective in plan.objectives]).reshape(-1, 1, 1)
        return results, Verdicts(verdicts[:, None, :, 0] * shares, verdicts[:, None, :, 1])

    def trace(
        self, feed: Feed, rows: Array, wanted: Sequence[Value], seeds: Mapping[Value, Array] | None = None
    ) -> Trace:
        """The wanted values in the test phase, with their gradients and the weights'.

        They are gradients of the batch's mean loss, if the feed has targets, plus the sum of each value in `seeds`
        times its seed. Values that only rearrange another share its gradient.
        """
        check_counts(samples=len(rows))
        seeds = seeds or {}
        key = (*wanted, len(rows), *seeds, *(isinstance(target, Labels) for target in feed.targets.values()))
        tracer = self._tracers.pop(key, None) or Tracer(
            self._program, self._parameters, feed, wanted, list(seeds), len(rows)
        )
        self._tracers = dict([*self._tracers.items(), (key, tracer)][-_MOST_TRACERS:])
        return tracer.run(self._team, feed, rows, seeds)

    def prepare_single(self, feed: Feed, wanted: Sequence[Value]) -> tuple[Callable[[], None], list[Array]]:
        """A function that takes the feed's first row forward, as it then is, and the arrays that it leaves them in."""
        plan = Plan(self._program, self._parameters, feed, wanted, batch=1, shards=1)
        plan.bind(feed, np.zeros((1, 1), np.int64))
        (table,) = plan.phases(1)[0]
        run = run_alone.bind(np.dtype(np.float32), table, len(table), keep=plan)
        run = partial(_run_and_check, run, table) if CHECKING else run
        return run, [plan.results[value][0, 0] for value in wanted]

    def _forward_plan(self, feed: Feed, wanted: Sequence[Value], samples: int) -> Plan:
        room = _FORWARD_NUMBERS // max(sum(value.size for value in wanted), 1)
        batch = max(1, min(samples, _FORWARD_BATCH * self._threads, room))
        key = (*wanted, *(isinstance(target, Labels) for target in feed.targets.values()))
        if key not in self._plans or self._plans[key].batch < batch:
            self._plans[key] = Plan(self._program, self._parameters, feed, wanted, batch=batch, shards=self._threads)
        return self._plans[key]


def _run_and_check(run: Callable[[], None], instructions: Array) -> None:
    run()
    raise_faults(instructions)
