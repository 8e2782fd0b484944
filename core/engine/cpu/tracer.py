"""Takes a batch forward and back in the test phase, and keeps what training would throw away."""

from collections.abc import Mapping, Sequence

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.memory import aligned_zeros
from layerloom.core.engine.cpu.parameters import Parameters
from layerloom.core.engine.cpu.plan import Plan
from layerloom.core.engine.cpu.team import Schedule, Team
from layerloom.core.engine.feed import Feed
from layerloom.core.engine.verdicts import Trace
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value


class Tracer:
    def __init__(
        self,
        program: Program,
        parameters: Parameters,
        feed: Feed,
        wanted: Sequence[Value],
        seeded: Sequence[Value],
        batch: int,
    ) -> None:
        self._parameters, self._wanted = parameters, wanted
        self._gradients = aligned_zeros(parameters.trainable_size, parameters.dtype)
        self._plan = Plan(
            program, parameters, feed, wanted, batch=batch, shards=1, gradients=self._gradients[None], seeded=seeded
        )
        self._schedule = Schedule(self._plan.phases(batch))

    def run(self, team: Team, feed: Feed, rows: Array, seeds: Mapping[Value, Array]) -> Trace:
        plan, parameters = self._plan, self._parameters
        plan.bind(feed, rows[None])
        plan.factors[:, 0] = [objective.weight / len(rows) for objective in plan.objectives]
        for value, seed in seeds.items():
            plan.seeds[value][0] = seed
        self._gradients[:] = 0
        team.run(self._schedule, 1)
        return Trace(
            {value: plan.results[value][0].copy() for value in self._wanted},
            {value: plan.result_gradients[value][0].copy() for value in self._wanted},
            {weight: parameters.read(weight, self._gradients) for weight in parameters.offsets if weight.trainable},
        )
