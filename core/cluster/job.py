"""A worker's part of a round. The answer depends on the request alone, so any worker may give it, or give it again."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.cluster.matrices import Roll
from layerloom.core.cluster.message import ParameterMessage, write_message
from layerloom.core.cluster.site import Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.program.values import Weight
from layerloom.core.project import Project
from layerloom.core.training.machine import Machine

ROW, REAL = np.dtype("<i8"), np.dtype("<f8")


@dataclass(frozen=True, eq=False)
class Order:
    """What holds from round to round. `fixed` has the weights that no round changes."""

    project: Project
    fixed: Weights
    site: Site


class Job:
    def __init__(self, order: Order, data: Dataset, cores: int) -> None:
        settings = order.project.training
        project = (
            replace(order.project, training=settings.replace(threads=cores))
            if settings.threads == "all"
            else order.project
        )
        self._machine = machine = Machine(project, data, order.fixed, site=Site(order.site.device), takes_shares=True)
        self._steps_alone = order.site.merge_every > 1
        self._roll = Roll(machine.program, settings.optimizer, steps_alone=self._steps_alone)
        # Whatever must be compiled is compiled now, when nobody takes slowness for a hang.
        machine.learner.train(data.train.rows[None, : machine.batch], 0, np.zeros(1), slice(0, 2))

    def close(self) -> None:
        self._machine.close()

    def work(
        self, message: ParameterMessage, rows: bytes, step: int, rates: bytes, begin: int, end: int
    ) -> dict[str, Any]:
        """`rows` lists a whole batch for each of `rates`; this takes the places from `begin` to `end` in them."""
        roll, engine, learner = self._roll, self._machine.engine, self._machine.learner
        step_rates = np.frombuffer(rates, REAL)
        batches, share = np.frombuffer(rows, ROW).reshape(len(step_rates), -1), slice(begin, end)
        if not 0 <= begin < end <= batches.shape[1] <= self._machine.batch:
            raise ValueError(f"A batch of {batches.shape[1]} has no places {begin} to {end}")
        weights = dict(zip(roll.moving, roll.current.arrays(roll.current.flat(message.current)), strict=True))
        for weight, array in weights.items():
            engine.load_one(weight, array)
        with np.errstate(all="ignore"):
            if self._steps_alone:
                if roll.remembered:
                    learner.load_state(roll.memory(roll.previous.flat(message.previous)))
                verdicts, gradients = self._take_steps(batches, step, step_rates, share), dict[Weight, Array]()
            else:
                verdicts, gradients = learner.gradients(batches[0], step, share)
            changes = (
                gradients[each] if each in gradients else engine.read_one(each) - weights[each] for each in weights
            )
            memory = roll.memory_matrices(learner.state()) if roll.remembered else None
            answer = ParameterMessage(float(verdicts.total.mean()), False, roll.current.matrices(changes), memory)
        return {
            "message": write_message(answer),
            "verdicts": np.array([verdicts.losses, verdicts.hits], REAL).tobytes(),
        }

    def _take_steps(self, batches: Array, first: int, rates: Array, share: slice) -> Verdicts:
        learner = self._machine.learner
        calls = [slice(at, at + learner.most_steps) for at in range(0, len(batches), learner.most_steps)]
        return joined([learner.train(batches[call], first + call.start, rates[call], share) for call in calls])


def joined(steps: list[Verdicts]) -> Verdicts:
    return Verdicts(
        np.concatenate([each.losses for each in steps], 1), np.concatenate([each.hits for each in steps], 1)
    )
