"""Where samples enter a plan, and where its results leave."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.instructions import Argument, PerSample
from layerloom.core.engine.cpu.kernels.feeding import SOURCE_TYPES, gather_labels, gather_numbers
from layerloom.core.engine.cpu.kernels.losses import judge
from layerloom.core.engine.cpu.native.pointers import SOURCE_WORDS, source_words
from layerloom.core.engine.cpu.steps.augmenting import Augmenter
from layerloom.core.engine.cpu.steps.copies import call_copy, find_runs
from layerloom.core.engine.cpu.tape import Tape, Tensor, doubles, indices
from layerloom.core.engine.feed import Labels, Numbers, Target
from layerloom.core.program.objective import LOSSES, Objective
from layerloom.core.program.values import Value


class Inlet:
    """Lets a plan read one array after another without being built again."""

    def __init__(self, value: Value, labels: bool, dtype: np.dtype[np.floating]) -> None:
        self.value, self.labels = value, labels
        self.source = np.zeros(SOURCE_WORDS, np.int64)
        self.scale, self.offset = np.zeros((2, value.size), dtype)
        self.by_class = np.ones(value.size)
        self.augmenter: Augmenter | None = None
        self._bound: Target | None = None
        self._array: Array | None = None

    def bind(self, data: Target) -> None:
        """It must have passed `check_feed`."""
        array = data.array
        # A copy of an array that is still being filled would be out of date.
        if data is self._bound and (self._array is array or not isinstance(data, Numbers) or data.is_fixed):
            return
        assert isinstance(data, Labels) == self.labels
        if isinstance(data, Numbers):
            self.scale[:] = np.broadcast_to(data.scale, array.shape[1:]).ravel()
            self.offset[:] = np.broadcast_to(data.offset, array.shape[1:]).ravel()
        elif isinstance(data, Labels):
            self.by_class[:] = 1 if data.class_weights is None else data.class_weights
        kind = np.int32 if self.labels else array.dtype if array.dtype in SOURCE_TYPES[:4] else self.scale.dtype
        self._array = np.require(array, kind, ["C_CONTIGUOUS", "ALIGNED"])
        self.source[:] = source_words(self._array, SOURCE_TYPES.index(self._array.dtype))
        self._bound = data

    def record(self, tape: Tape, rows: Array, levels: tuple[float, float] = (0.0, 1.0)) -> Tensor:
        tensor = tape.new(tape.plain(self.value.shape))
        common: dict[str, Argument] = {
            "source": self.source,
            "rows": PerSample(rows),
            "out": tensor.buffer,
            "samples": tape.samples,
            "count": self.value.size,
            "size": tensor.layout.size,
        }
        if self.labels:
            tape.call(gather_labels, levels=doubles(*levels), **common)
        else:
            tape.call(gather_numbers, scale=self.scale, offset=self.offset, **common)
        return self.augmenter.record(tape, tensor, self.offset) if self.augmenter else tensor


def record_loss(tape: Tape, objective: Objective, inlet: Inlet, rows: Array, verdicts: Array, factor: Argument) -> None:
    targets = inlet.record(tape, rows, (objective.low, objective.high))
    tape.call(
        judge,
        targets=targets.buffer,
        by_class=inlet.by_class,
        width=doubles(objective.width),
        samples=tape.samples,
        count=objective.scores.size,
        target_size=targets.layout.size,
        loss=LOSSES.index(objective.loss),
        **loss_arguments(tape, objective, verdicts, factor),
    )


def loss_arguments(tape: Tape, objective: Objective, verdicts: Array, factor: Argument) -> dict[str, Argument]:
    """Where a loss's kernel finds the scores, and where it leaves its verdicts and the gradient."""
    scores = tape.tensors[objective.scores]
    gradient, add = tape.gradient_into(scores) if scores.learns else (scores.buffer, True)
    return {
        "scores": scores.buffer,
        "gradient": gradient,
        "places": indices(scores.layout.offsets),
        "verdicts": PerSample(verdicts),
        "factor": factor if scores.learns else doubles(0),
        "size": scores.layout.size,
        "clear_first": not add,
    }


def record_outlet(tape: Tape, tensor: Tensor, results: Array) -> None:
    """Copies a tensor out, in its own shape, to results[step, sample]."""
    runs = find_runs(tensor.layout.offsets, tape.plain(results.shape[2:]).offsets)
    call_copy(tape, tensor.buffer, PerSample(results), runs, (tensor.layout.size, results[0, 0].size), clear=False)


def record_seed(tape: Tape, tensor: Tensor, seeds: Array) -> None:
    """Adds seeds[step, sample] to a tensor's gradient."""
    gradient, add = tape.gradient_into(tensor)
    runs = find_runs(tape.plain(seeds.shape[2:]).offsets, tensor.layout.offsets)
    call_copy(tape, PerSample(seeds), gradient, runs, (seeds[0, 0].size, tensor.layout.size), not add, add=True)
