"""Which matrices a round's messages hold. Their order and layout are the network's, whatever engine runs it."""

import itertools
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.cluster.message import MessageError
from layerloom.core.program.optimiser import OptimiserName
from layerloom.core.program.program import Program
from layerloom.core.program.values import Weight

# Which of the optimiser's two running means a rule uses, if not both.
_MEANS = {"sgd": slice(0), "momentum": slice(1), "nesterov": slice(1), "adagrad": slice(1, 2), "rmsprop": slice(1, 2)}


class Stack:
    """Arrays of fixed shapes, as matrices in a message, or end to end for arithmetic."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self._shapes = list(shapes)
        sizes = [int(np.prod(shape)) for shape in self._shapes]
        rows = [shape[0] if len(shape) > 1 else 1 for shape in self._shapes]
        self._sides = [(count, size // count) for count, size in zip(rows, sizes, strict=True)]
        self._spans = [slice(*ends) for ends in itertools.pairwise(itertools.accumulate(sizes, initial=0))]

    def matrices(self, arrays: Iterable[Array]) -> list[Array]:
        return [array.reshape(sides) for array, sides in zip(arrays, self._sides, strict=True)]

    def flat(self, matrices: Sequence[Array] | None) -> Array:
        """Raises `MessageError` unless they are just those that are expected."""
        matrices = matrices or ()
        if len(matrices) != len(self._sides):
            raise MessageError(f"The message has {len(matrices):,} matrices, but the network has {len(self._sides):,}.")
        for number, (matrix, sides) in enumerate(zip(matrices, self._sides, strict=True), 1):
            if matrix.shape != sides:
                raise MessageError(f"Matrix {number} of the message is {matrix.shape}, but the network's is {sides}.")
        return np.concatenate([np.empty(0, np.float32), *(matrix.ravel() for matrix in matrices)], dtype=np.float32)

    def arrays(self, flat: Array) -> list[Array]:
        return [flat[span].reshape(shape) for span, shape in zip(self._spans, self._shapes, strict=True)]


class Roll:
    """`current` holds the weights that are `moving`: those that learn, then batch norm's `running` statistics.

    `previous` holds the optimiser's memory, which travels only if workers take `steps_alone`.
    """

    def __init__(self, program: Program, rule: OptimiserName, *, steps_alone: bool) -> None:
        mixed = {weight for operation in program.operations if operation.mixes_samples for weight in operation.weights}
        self.learning = [weight for weight in program.weights if weight.trainable]
        self.running = [weight for weight in program.weights if weight in mixed and not weight.trainable]
        self.moving = self.learning + self.running
        self._means = _MEANS.get(rule, slice(2)) if steps_alone else slice(0)
        count = len(range(2)[self._means])
        self.remembered = self.learning if count else []
        self.current = Stack(weight.shape for weight in self.moving)
        self.previous = Stack((count, *weight.shape) for weight in self.remembered)

    def memory_matrices(self, state: Mapping[Weight, Array]) -> list[Array]:
        return self.previous.matrices(state[weight][self._means] for weight in self.remembered)

    def memory(self, flat: Array) -> dict[Weight, Array]:
        state = {weight: np.zeros((2, *weight.shape), np.float32) for weight in self.remembered}
        for means, used in zip(state.values(), self.previous.arrays(flat), strict=True):
            means[self._means] = used
        return state
