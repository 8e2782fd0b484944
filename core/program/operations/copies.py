"""Operations that only move numbers."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.program.operations.base import Operation, Twin, TwinRun


@dataclass(frozen=True, eq=False)
class Copy(Operation):
    """Each output number is one of the input numbers, or zero. `arrange` is all that an engine needs to know."""

    @abstractmethod
    def arrange(self, *samples: Array) -> Array:
        """The output for one sample."""

    @property
    def multiply_adds(self) -> int:
        return 0

    def twin(self, run: TwinRun, *inputs: Array) -> Twin:
        def pullback(dy: Array) -> tuple[Array, ...]:
            # Numbering the inputs from 1 shows where each output number came from; 0 stays for padding.
            ends = np.cumsum([1, *(value.size for value in self.inputs)])
            spans = [np.arange(ends[i], ends[i + 1]).reshape(value.shape) for i, value in enumerate(self.inputs)]
            total = np.zeros((len(dy), ends[-1]), dy.dtype)
            np.add.at(total.T, self.arrange(*spans), np.moveaxis(dy, 0, -1))
            return tuple(total[:, span] for span in spans)

        return (np.stack([self.arrange(*sample) for sample in zip(*inputs, strict=True)]),), pullback


@dataclass(frozen=True, eq=False)
class View(Copy):
    """A copy that keeps every number exactly once, so an engine need not move any."""


@dataclass(frozen=True, eq=False)
class Reshaping(View):
    def arrange(self, *samples: Array) -> Array:
        return samples[0].reshape(self.y.shape)


@dataclass(frozen=True, eq=False)
class Joining(Copy):
    axis: int

    def arrange(self, *samples: Array) -> Array:
        return np.concatenate(samples, self.axis)


@dataclass(frozen=True, eq=False)
class Permuting(View):
    order: Shape

    def arrange(self, *samples: Array) -> Array:
        return samples[0].transpose(self.order)


@dataclass(frozen=True, eq=False)
class Slicing(Copy):
    axis: int
    start: int

    def arrange(self, *samples: Array) -> Array:
        return samples[0].take(range(self.start, self.start + self.y.shape[self.axis]), self.axis)


@dataclass(frozen=True, eq=False)
class Padding(Copy):
    """`margins` holds, for each axis, the zeros before and after."""

    margins: tuple[tuple[int, int], ...]

    def arrange(self, *samples: Array) -> Array:
        return np.pad(samples[0], self.margins)


@dataclass(frozen=True, eq=False)
class Repeating(Copy):
    """Each number becomes a block, as many times as the output is longer along each axis."""

    def arrange(self, *samples: Array) -> Array:
        result = samples[0]
        for axis, length in enumerate(self.y.shape):
            result = result.repeat(length // self.x.shape[axis], axis)
        return result
