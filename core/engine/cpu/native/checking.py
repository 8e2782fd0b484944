"""How a kernel is called in the checking mode, and how its faults are reported.

There, a kernel takes its instruction and the step in place of its arguments, and finds their limits in the instruction.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.native.bounds import FAULT, FAULT_AT, HIGH, LIMIT_WORDS, LOW, STRAYED, word
from layerloom.core.engine.cpu.native.control import INSTRUCTION_WORDS, LIMITS, arguments_at
from layerloom.core.engine.cpu.native.lowering import INT64, Call, Llvm, compiled_only, lowering
from layerloom.core.engine.cpu.native.pointers import Place

ENTRY = types.void(types.CPointer(types.int64), types.int64)

# By a kernel's address, its name and those of its parameters.
known_kernels: dict[int, tuple[str, list[str]]] = {}


class OverrunError(AssertionError):
    """A fault of the engine's own."""


def entry_for(body: Callable[..., None], kinds: Sequence[Llvm], name: str) -> Callable[[Any, int], None]:
    def arguments(instruction: Any, step: int) -> tuple[Any, ...]:
        compiled_only()

    @lowering(arguments, lambda instruction, step: types.Tuple(kinds))
    def _(call: Call) -> Llvm:
        builder, values = call.builder, arguments_at(call.builder, *call.values)[: len(kinds)]
        for number, kind in enumerate(kinds):
            if isinstance(kind, types.CPointer):
                limits = builder.gep(call.values[0], [INT64(LIMITS + number * LIMIT_WORDS)])
                bounds = word(builder, limits, LOW), word(builder, limits, HIGH), limits
                values[number] = Place.at(call, values[number], kind.dtype, bounds).value()
        return call.context.make_tuple(builder, call.result, values)

    def entry(instruction: Any, step: int) -> None:
        body(*arguments(instruction, step))

    entry.__qualname__ = name  # its symbol is made from this, and must differ from every other kernel's
    return entry


def instruction_for(address: int, arguments: Sequence[Array | int]) -> Array:
    """For a call from Python."""
    instruction = np.zeros(INSTRUCTION_WORDS, np.int64)
    instruction[0], limits = address, instruction[LIMITS:].reshape(-1, LIMIT_WORDS)
    for number, argument in enumerate(arguments):
        if isinstance(argument, np.ndarray):
            instruction[1 + number] = limits[number, LOW] = argument.ctypes.data
            limits[number, HIGH] = argument.ctypes.data + argument.nbytes
        else:
            instruction[1 + number] = argument
    return instruction


def raise_faults(instructions: Array) -> None:
    """Call it when they have run."""
    for row, number in np.argwhere(instructions[:, LIMITS + FAULT :: LIMIT_WORDS])[:1]:
        (name, parameters), limits = known_kernels[instructions[row, 0]], instructions[row, LIMITS:]
        own = limits.reshape(-1, LIMIT_WORDS)[number]
        fault = "reached outside" if own[FAULT] == STRAYED else "spoilt a guard band of"
        size = own[HIGH] - own[LOW]
        raise OverrunError(f"{name} {fault} “{parameters[number]}”, at byte {own[FAULT_AT]} of {size}")
