"""Training steps on many workers. The weights and the optimiser stay here, so no worker holds anything that matters."""

import time
from collections.abc import Hashable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.cluster.crew import Crew
from layerloom.core.cluster.errors import ClusterError
from layerloom.core.cluster.job import REAL, ROW, Order, joined
from layerloom.core.cluster.matrices import Roll
from layerloom.core.cluster.message import MessageError, ParameterMessage, read_message, write_message
from layerloom.core.cluster.parcel import packed
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.project import Project
from layerloom.core.training.machine import Machine

_WAIT_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class _Answer:
    """`verdicts` is [loss or hit, objective, step, sample]."""

    current: Array
    previous: Array
    verdicts: Array


class Merger:
    """Takes the place of `machine.learner`. Make a new one if the machine's weights are changed in any other way."""

    def __init__(self, crew: Crew, project: Project, machine: Machine) -> None:
        self._crew, self._project, self._machine, self._site = crew, project, machine, crew.cluster.site
        self._steps_alone = self._site.merge_every > 1
        self._roll = Roll(machine.program, project.training.optimizer, steps_alone=self._steps_alone)
        self._least = 2 if self._roll.running else 1  # batch norm can't measure one sample
        self._flying: tuple[Hashable, Future[list[_Answer]]] | None = None

    def train(self, rows: Array, first_step: int, rates: Array) -> Verdicts | None:
        """Gives the steps that are done within a moment, if any. Ask for the rest again: their round goes on meanwhile.

        If workers take steps alone, all of `rows` is one round.
        """
        deadline, done = time.monotonic() + _WAIT_SECONDS, list[Verdicts]()
        length = len(rows) if self._steps_alone else 1
        for at in range(0, len(rows), length):
            part = slice(at, at + length)
            flight = self._round(rows[part], first_step + at, rates[part])
            try:
                answers = flight.result(max(0.0, deadline - time.monotonic()))
            except TimeoutError:
                break
            self._flying = None
            done.append(self._merge(answers, first_step + at, float(rates[at])))
        if not done and (obstacle := self._crew.obstacle()):
            raise ClusterError(obstacle)
        return joined(done) if done else None

    def abandon(self) -> None:
        if self._flying:
            self._flying[1].cancel()
        self._flying = None

    @cached_property
    def _order(self) -> bytes:
        weights = self._machine.engine.weights()
        still = {weight.layer for weight in set(self._machine.program.weights) - set(self._roll.moving)}
        project = Project(self._project.graph, training=self._project.training)
        return packed(Order(project, {layer: dict(weights[layer]) for layer in still}, self._site))

    def _round(self, rows: Array, step: int, rates: Array) -> Future[list[_Answer]]:
        key = step, rows.shape, rates.tobytes()
        if self._flying and self._flying[0] == key:
            return self._flying[1]
        self.abandon()
        roll, machine = self._roll, self._machine
        weights = roll.current.matrices(map(machine.engine.read_one, roll.moving))
        memory = roll.memory_matrices(machine.learner.state()) if roll.remembered else None
        request = {
            "message": write_message(ParameterMessage(0.0, False, weights, memory)),
            "rows": rows.astype(ROW).tobytes(),
            "step": int(step),
            "rates": rates.astype(REAL).tobytes(),
        }
        work = self._crew.round(self._order, request, rows.shape, self._least, partial(self._read, len(rows)))
        self._flying = key, self._crew.cluster.start(work)
        return self._flying[1]

    def _read(self, steps: int, answer: Mapping[str, Any], samples: int) -> _Answer:
        message, shape = read_message(answer["message"]), (2, len(self._machine.program.objectives), steps, samples)
        if len(answer["verdicts"]) != np.prod(shape) * REAL.itemsize:
            raise MessageError(f"Its answer doesn't have the losses of {samples:,} samples.")
        verdicts = np.frombuffer(answer["verdicts"], REAL).reshape(shape)
        return _Answer(self._roll.current.flat(message.current), self._roll.previous.flat(message.previous), verdicts)

    def _merge(self, answers: list[_Answer], step: int, rate: float) -> Verdicts:
        roll, engine, learner = self._roll, self._machine.engine, self._machine.learner
        verdicts = np.concatenate([answer.verdicts for answer in answers], -1)
        shares = [answer.verdicts.shape[-1] / verdicts.shape[-1] for answer in answers]
        with np.errstate(all="ignore"):
            current = _mean([answer.current for answer in answers], shares)
            changes = dict(zip(roll.moving, roll.current.arrays(current), strict=True))
            if not self._steps_alone:
                learner.apply(changes, step, rate)
            for weight in roll.moving if self._steps_alone else roll.running:
                engine.load_one(weight, engine.read_one(weight) + changes[weight])
            if roll.remembered:
                learner.load_state(roll.memory(_mean([answer.previous for answer in answers], shares)))
        return Verdicts(*verdicts)


def _mean(arrays: list[Array], shares: list[float]) -> Array:
    """In the batch's order, whichever answer came first. The arrays are used up."""
    for array, share in zip(arrays, shares, strict=True):
        array *= share
    for array in arrays[1:]:
        arrays[0] += array
    return arrays[0]
