"""Kernel calls whose addresses are not yet known, and how they become the runner's table."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.build import await_kernels
from layerloom.core.engine.cpu.native.bounds import GUARDED, HIGH, LIMIT_WORDS, LOW
from layerloom.core.engine.cpu.native.control import INSTRUCTION_WORDS, LIMITS, MOST_ARGUMENTS
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import address_of
from layerloom.core.engine.cpu.parameters import Parameters
from layerloom.core.engine.cpu.target import CHECKING
from layerloom.core.program.values import Weight


@dataclass(frozen=True)
class GradientOf:
    """Where the running shard adds up a weight's gradient."""

    weight: Weight


@dataclass(frozen=True, eq=False)
class PerStep:
    """The running step's row of an array."""

    array: Array


@dataclass(frozen=True, eq=False)
class PerSample:
    """In an array of [step, sample], the entry of the first sample that is being worked on."""

    array: Array


@dataclass(frozen=True, eq=False)
class PerShard:
    """The running shard's row of an array that all shards see, from `offset` on."""

    array: Array
    offset: int = 0


@dataclass(frozen=True)
class Within:
    """Some numbers, from `offset` on."""

    whole: Buffer | Weight | GradientOf
    offset: int


@dataclass(frozen=True)
class FirstSample:
    """The position in the batch of the first sample that is being worked on."""


Argument: TypeAlias = int | Array | Buffer | Within | Weight | GradientOf | PerStep | PerSample | PerShard | FirstSample


@dataclass(frozen=True, eq=False)
class Instruction:
    """`layer` is the id of the layer that it works for, if any."""

    kernel: Kernel
    arguments: Mapping[str, Argument]
    layer: str = ""

    @property
    def buffers(self) -> list[Buffer]:
        whole = (each.whole if isinstance(each, Within) else each for each in self.arguments.values())
        return [each for each in whole if isinstance(each, Buffer)]


@dataclass(frozen=True, eq=False)
class Encoded:
    """Instructions as table rows. Each word is `fixed` plus multiples of where, and on what, it runs."""

    fixed: Array
    multiples: Array

    def place(self, arena: int = 0, gradients: int = 0, first: int = 0, shard: int = 0) -> Array:
        """`arena` and `gradients` are the shard's addresses."""
        rows: Array = self.fixed + self.multiples @ np.array([arena, gradients, first, shard], np.int64)
        return rows


def encode(instructions: list[Instruction], parameters: Parameters, offsets: Mapping[Buffer, int]) -> Encoded:
    await_kernels({instruction.kernel.name for instruction in instructions}, parameters.dtype.name)
    fixed = np.zeros((len(instructions), INSTRUCTION_WORDS), np.int64)
    multiples = np.zeros((*fixed.shape, 4), np.int64)
    per_arena, per_gradients, per_first, per_shard = np.moveaxis(multiples, -1, 0)
    itemsize = parameters.dtype.itemsize
    for row, instruction in enumerate(instructions):
        kernel = instruction.kernel
        if instruction.arguments.keys() != kernel.parameters.keys() or len(kernel.parameters) > MOST_ARGUMENTS:
            raise TypeError(f"{kernel.name} was given {list(instruction.arguments)}")
        fixed[row, 0] = kernel.address(parameters.dtype)
        for column, (name, annotation) in enumerate(kernel.parameters.items(), 1):
            argument, skipped = instruction.arguments[name], 0
            if isinstance(argument, Within):
                skipped, argument = argument.offset, argument.whole
            match argument:
                case Buffer():
                    fixed[row, column], per_arena[row, column] = offsets[argument] * itemsize, 1
                case PerShard(array, offset):
                    fixed[row, column] = address_of(array, annotation, parameters.dtype) + offset * array.itemsize
                    per_shard[row, column] = array.strides[0]
                case Weight():
                    fixed[row, column] = parameters.block.ctypes.data + parameters.offsets[argument] * itemsize
                case GradientOf(weight):
                    fixed[row, column], per_gradients[row, column] = parameters.offsets[weight] * itemsize, 1
                case PerStep(array) | PerSample(array):
                    fixed[row, column] = address_of(array, annotation, parameters.dtype)
                    fixed[row, column + MOST_ARGUMENTS] = array.strides[0]
                    per_first[row, column] = array.strides[1] if isinstance(argument, PerSample) else 0
                case FirstSample():
                    per_first[row, column] = 1
                case np.ndarray():
                    fixed[row, column] = address_of(argument, annotation, parameters.dtype)
                case _:
                    fixed[row, column] = argument
            if CHECKING and annotation not in (int, bool):
                # The limits move with the arena and the shard, but not with the step or the sample.
                limits, start = LIMITS + (column - 1) * LIMIT_WORDS, fixed[row, column]
                for at, byte in zip((limits + LOW, limits + HIGH), _extent(argument, parameters), strict=True):
                    fixed[row, at], multiples[row, at] = start + byte, multiples[row, column] * (1, 1, 0, 1)
                fixed[row, limits + GUARDED] = isinstance(argument, Buffer)
            fixed[row, column] += skipped * itemsize
    return Encoded(fixed, multiples)


def _extent(argument: Argument, parameters: Parameters) -> tuple[int, int]:
    """The first byte that a kernel may reach, and the end, counted from where the argument points."""
    match argument:
        case Buffer():
            return 0, argument.reach * parameters.dtype.itemsize
        case (Weight() as weight) | GradientOf(weight):
            return 0, parameters.packings[weight].size * parameters.dtype.itemsize
        case PerShard(array, offset):
            return -offset * array.itemsize, array.strides[0] - offset * array.itemsize
        case PerStep(array) | PerSample(array) | (np.ndarray() as array):
            return 0, array.nbytes
    raise TypeError(f"{argument} is no pointer")
