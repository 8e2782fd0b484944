"""A program with its inlets and its losses."""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cuda.inlets import BoxInlet, Inlet, LabelInlet, NumberInlet
from layerloom.core.engine.cuda.kernels.losses import judge, judge_boxes
from layerloom.core.engine.cuda.memory import Memory, Store
from layerloom.core.engine.cuda.steps.table import record_operations
from layerloom.core.engine.cuda.tape import Argument, Tape
from layerloom.core.engine.door import check_batches, check_feed
from layerloom.core.engine.draws import Draws
from layerloom.core.engine.feed import Feed, Labels, Numbers
from layerloom.core.engine.verdicts import Verdicts
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.objective import LOSSES, Objective
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value


class Plan:
    """Takes batches forward, judges them if `feed` has targets, and in `training` goes backward too.

    Call `make_room` before anything runs. Then, for each call, `stage` it, run a tape's launches once for each step,
    and read the `verdicts`.
    """

    def __init__(
        self, program: Program, memory: Memory, feed: Feed, wanted: Sequence[Value], *, training: bool
    ) -> None:
        self._memory, self._training = memory, training
        self._objectives = program.objectives if feed.targets else ()
        self._kept = [*wanted, *(objective.scores for objective in self._objectives)]
        self._operations = program.operations_for(self._kept)
        self._values = program.inputs_for(self._kept)
        check_feed(feed, self._values, self._objectives)
        self._inputs = {
            layer: NumberInlet(memory, x, feed.inputs[layer], training) for layer, x in self._values.items()
        }
        self._targets = {each.layer: self._inlet_for(each, feed) for each in self._objectives}
        self.clock, self._step_keys = Store(2, np.int32), Store(0, np.int64)  # the clock has the step, and `start`
        self._factors = {each: Store(0, memory.dtype) for each in self._objectives}
        self._verdicts = {each: Store(0, memory.dtype) for each in self._objectives}
        self._shares = np.zeros((0, 0))

    @property
    def staged(self) -> dict[Store, int]:
        """The stores that have so many numbers for each sample of a call."""
        inlets = *self._inputs.values(), *self._targets.values()
        return {store: size for each in inlets for store, size in each.staged.items()} | dict.fromkeys(
            self._verdicts.values(), 2
        )

    @property
    def bytes_for_a_sample(self) -> int:
        return sum(size * np.dtype(store.dtype).itemsize for store, size in self.staged.items())

    def keep_resident(self, feed: Feed, room: float) -> None:
        """Keeps each of the feed's arrays on the device while there are `room` bytes. The feed must not change."""
        for inlets, arrays in ((self._inputs, feed.inputs), (self._targets, feed.targets)):
            for layer, inlet in inlets.items():
                numbers = arrays[layer]
                if (
                    isinstance(inlet, NumberInlet)
                    and isinstance(numbers, Numbers)
                    and numbers.is_fixed
                    and inlet.whole_bytes <= room
                ):
                    room -= inlet.whole_bytes
                    inlet.keep_resident(numbers)

    def make_room(self, steps: int, batch: int) -> None:
        for store, size in self.staged.items():
            store.size = steps * batch * size
        for store in (self._step_keys, *self._factors.values()):
            store.size = steps

    def record(self, samples: int) -> Tape:
        keys = self._step_keys if self._training else None
        tape = Tape(self._memory.device.geometry, samples, self._operations, self._kept, self.clock, keys)
        tape.buffers.update({self._values[layer]: inlet.record(tape) for layer, inlet in self._inputs.items()})
        record_operations(tape, self._operations)
        for objective in self._objectives:
            self._record_loss(tape, objective)
        tape.record_backward()
        return tape

    def stage(
        self, feed: Feed, batches: Array, share: slice = slice(None), draws: Draws | None = None, start: int = 0
    ) -> None:
        """`batches` lists each step's rows, of which only a `share` of the places is computed.

        If they are only a part of the caller's batch, `start` says where in it they begin.
        """
        check_batches(feed, self._values, self._objectives, batches)
        rows = batches[:, share]
        for inlets, arrays in ((self._inputs, feed.inputs), (self._targets, feed.targets)):
            for layer, inlet in inlets.items():
                inlet.stage(arrays[layer], rows, draws)
        self._shares = np.ones((len(self._objectives), len(rows)))
        for objective, shares in zip(self._objectives, self._shares, strict=True):
            shares *= objective.weight
            if (
                draws
                and isinstance(target := feed.targets[objective.layer], Labels)
                and target.class_weights is not None
            ):
                shares /= target.class_weights[target.array[batches]].mean(1)
            self._memory.write(self._factors[objective], shares / rows.shape[1])
        if draws:
            self._memory.write(self._step_keys, draws.keys)
        self._memory.write(self.clock, (0, start))

    def verdicts(self, steps: int, samples: int) -> Verdicts:
        """It waits for the launches to end."""
        read = [self._memory.read(store, steps * samples * 2) for store in self._verdicts.values()]
        verdicts = np.array(read, np.float64).reshape(len(read), steps, samples, 2)
        return Verdicts(verdicts[..., 0] * self._shares[..., None], verdicts[..., 1])

    def _inlet_for(self, objective: Objective, feed: Feed) -> Inlet:
        target = feed.targets[objective.layer]
        if isinstance(objective, BoxObjective):
            return BoxInlet(self._memory, objective)
        if isinstance(target, Labels):
            return LabelInlet(self._memory, objective)
        return NumberInlet(self._memory, objective.scores, target, self._training)

    def _record_loss(self, tape: Tape, objective: Objective) -> None:
        scores, inlet, count = tape.buffers[objective.scores], self._targets[objective.layer], objective.scores.size
        gradient, add = tape.gradient_into(scores) if scores.learns else (None, False)
        common: dict[str, Argument] = {"scores": scores, "gradient": gradient, "learns": scores.learns, "add": add}
        common |= {"clock": self.clock, "factors": self._factors[objective], "verdicts": self._verdicts[objective]}
        common |= {"samples": tape.samples, "count": count, "width": objective.width}
        if isinstance(inlet, BoxInlet):
            tape.by_blocks(
                judge_boxes, tape.samples, assigned=inlet.assigned, columns=objective.scores.shape[1], **common
            )
            return
        assert isinstance(inlet, LabelInlet | NumberInlet)
        targets, by_class = inlet.record(tape), inlet.by_class if isinstance(inlet, LabelInlet) else np.ones(count)
        tape.by_blocks(
            judge, tape.samples, targets=targets, by_class=by_class, loss=LOSSES.index(objective.loss), **common
        )
