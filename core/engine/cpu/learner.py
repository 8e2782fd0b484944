"""Training steps: a plan's forward and backward passes, then the optimiser's."""

import itertools
import time
from collections.abc import Mapping

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import whole_lines
from layerloom.core.engine.cpu.instructions import Argument, Instruction, PerStep, encode
from layerloom.core.engine.cpu.kernels.copying import pick
from layerloom.core.engine.cpu.kernels.update import merge_gradients, update
from layerloom.core.engine.cpu.memory import aligned_zeros
from layerloom.core.engine.cpu.parameters import Parameters
from layerloom.core.engine.cpu.plan import Plan
from layerloom.core.engine.cpu.team import Schedule, Team
from layerloom.core.engine.door import check_steps, checked_means
from layerloom.core.engine.draws import Draws
from layerloom.core.engine.feed import Feed, Labels
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.program.optimiser import COEFFICIENTS, RULES, Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Weight

MOST_STEPS = 256
_MOST_SAMPLES = 1 << 18
_WHOLE = slice(None)
_LEAST_SHARE = 4096  # fewer numbers than this are not worth another thread's while


class Learner:
    """Changes an engine's weights. Results depend on `shards`, and not on which threads, or how many, run them."""

    def __init__(
        self,
        program: Program,
        parameters: Parameters,
        team: Team,
        feed: Feed,
        optimiser: Optimiser,
        *,
        batch: int,
        shards: int,
        seed: int,
    ) -> None:
        self.most_steps = max(1, min(MOST_STEPS, _MOST_SAMPLES // batch))
        self._parameters, self._team, self._feed, self._optimiser, self._seed = parameters, team, feed, optimiser, seed
        size, dtype = parameters.trainable_size, parameters.dtype
        self._gradients = aligned_zeros(shards * size, dtype).reshape(shards, size)
        self._state = aligned_zeros(2 * size, dtype).reshape(2, size)
        self._squares = np.zeros(shards)
        self._coefficients = np.zeros((self.most_steps, COEFFICIENTS))
        self.plan = Plan(
            program, parameters, feed, (), batch=batch, shards=shards, steps=self.most_steps, gradients=self._gradients
        )
        self._trainable = [weight for weight in parameters.offsets if weight.trainable]
        self._schedules: dict[int, Schedule] = {}
        self._passes: dict[int, Schedule] = {}
        self._update: Schedule | None = None
        self._copies = len(parameters.copies)

    def train(self, rows: Array, first_step: int, rates: Array, share: slice = _WHOLE) -> Verdicts:
        """Takes a step for each row of `rows`, which lists its batch, in one call.

        With a `share` of the batch's places, only those samples count. Each keeps the random numbers of its place and
        the class weight that it has in the whole batch, so the shares' mean, by sample count, is the whole.
        """
        check_steps(rows, share, self.most_steps, self.plan.batch, rates)
        steps, samples = rows[:, share].shape
        self._notice_new_copies()
        if samples not in self._schedules:
            self._schedules[samples] = Schedule(self.plan.phases(samples) + self._update_phases())
        self._coefficients[:steps] = self._optimiser.coefficients(first_step + np.arange(steps), rates)
        return self._run(self._schedules[samples], rows, first_step, share)

    def gradients(self, rows: Array, step: int = 0, share: slice = _WHOLE) -> tuple[Verdicts, dict[Weight, Array]]:
        """The gradient of one batch's loss, with no update."""
        verdicts = self._pass(rows, step, share)
        merged = self._gradients.sum(0)
        self._gradients[:] = 0
        return verdicts, {weight: self._parameters.read(weight, merged) for weight in self._trainable}

    def apply(self, gradients: Mapping[Weight, Array], step: int, rate: float) -> None:
        """The optimiser's part of a step, for a gradient of each trainable weight, in its own layout."""
        if not self._trainable:
            return
        for weight in self._trainable:
            self._parameters.write(weight, self._gradients[0], gradients[weight])
        self._coefficients[:1] = self._optimiser.coefficients(np.array([step]), np.array([rate]))
        self._notice_new_copies()
        self._update = self._update or Schedule(self._update_phases())
        self._team.run(self._update, 1)

    def loss(self, rows: Array, step: int = 0) -> float:
        """One batch's loss in the training phase, with no update."""
        verdicts = self._pass(rows, step, _WHOLE)
        self._gradients[:] = 0
        return float(verdicts.total[0])

    def profile(self, rows: Array, seconds: float) -> list[tuple[Instruction, float]]:
        """The kernel calls of a step, in order, each with its least time over some real steps. It needs one shard."""
        passes = self.plan.listing(len(rows))
        updates = [instruction for phase in self._update_instructions() for instruction in phase]
        self.train(rows[None], 0, np.zeros(1))
        table = self._schedules[len(rows)].instructions
        singles = [Schedule([[row[None]]]) for row in table] + [Schedule([[table[:0]]])]
        least = np.full(len(singles), np.inf)
        deadline = time.perf_counter() + seconds
        while np.isinf(least[0]) or time.perf_counter() < deadline:
            for number, single in enumerate(singles):
                started = time.perf_counter()
                self._team.run(single, 1)
                least[number] = min(least[number], time.perf_counter() - started)
        return list(zip(passes + updates, np.maximum(least[:-1] - least[-1], 0).tolist(), strict=True))

    def state(self) -> dict[Weight, Array]:
        """The optimiser's two running means for each weight, stacked, in the weight's own layout."""
        return {each: np.stack([self._parameters.read(each, mean) for mean in self._state]) for each in self._trainable}

    def load_state(self, state: Mapping[Weight, Array]) -> None:
        for weight in self._trainable:
            for mean, array in zip(self._state, checked_means(weight, state[weight]), strict=True):
                self._parameters.write(weight, mean, array)

    def _pass(self, rows: Array, step: int, share: slice) -> Verdicts:
        check_steps(rows[None], share, self.most_steps, self.plan.batch)
        if (samples := len(rows[share])) not in self._passes:
            self._passes[samples] = Schedule(self.plan.phases(samples))
        return self._run(self._passes[samples], rows[None], step, share)

    def _run(self, schedule: Schedule, rows: Array, first_step: int, share: slice) -> Verdicts:
        (steps, samples), first = rows[:, share].shape, share.start or 0
        self.plan.bind(self._feed, rows, share, first)
        draws = Draws(self._seed, first_step + np.arange(steps), first)
        self.plan.step_keys[:steps] = draws.keys.view(np.int32)
        for augmenter in self.plan.augmenters:
            augmenter.draw(draws, samples)
        factors = self.plan.factors[:, :steps]
        for objective, row in zip(self.plan.objectives, factors, strict=True):
            target = self._feed.targets[objective.layer]
            row[:] = objective.weight / samples
            if isinstance(target, Labels) and target.class_weights is not None:
                row /= target.class_weights[target.array[rows]].mean(1)
        self._team.run(schedule, steps)
        verdicts = self.plan.verdicts[:, :steps, :samples]
        return Verdicts(verdicts[..., 0] * (samples * factors[..., None]), verdicts[..., 1].copy())

    def _notice_new_copies(self) -> None:
        """A trace can repack a weight in a way that training doesn't, and updates must then refresh that copy too."""
        if (copies := len(self._parameters.copies)) != self._copies:
            self._schedules, self._update, self._copies = {}, None, copies

    def _update_phases(self) -> list[list[Array]]:
        return [list(encode(phase, self._parameters, {}).place()[:, None]) for phase in self._update_instructions()]

    def _update_instructions(self) -> list[list[Instruction]]:
        parameters, (shards, size) = self._parameters, self._gradients.shape
        merges, updates, refreshes = [], [], []
        for number, (begin, end) in enumerate(_shares(size, shards)):
            span: dict[str, Argument] = {"gradients": self._gradients, "begin": begin, "end": end, "size": size}
            if self._optimiser.clip:
                merges.append(
                    Instruction(merge_gradients, {**span, "squares": self._squares[number:], "shards": shards})
                )
            arguments: dict[str, Argument] = {
                "weights": parameters.block,
                "first": self._state[0],
                "second": self._state[1],
                "numbers": PerStep(self._coefficients),
                "squares": self._squares,
                "square_count": len(self._squares) if merges else 0,
                "shards": 1 if merges else shards,
                "rule": RULES.index(self._optimiser.rule),
            }
            updates.append(Instruction(update, span | arguments))
        for weight, copy in parameters.copies:
            for begin, end in _shares(len(copy.numbers), shards) if weight.trainable else ():
                arguments = {"source": parameters.block, "target": copy.numbers[begin:], "places": copy.sources[begin:]}
                refreshes.append(Instruction(pick, arguments | {"count": end - begin}))
        return [phase for phase in (merges, updates, refreshes) if phase]


def _shares(size: int, shards: int) -> list[tuple[int, int]]:
    share = max(whole_lines(-(-size // shards)), _LEAST_SHARE)
    return list(itertools.pairwise([*range(0, size, share), size]))
