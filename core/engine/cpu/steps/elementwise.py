"""Operations that keep whatever layout their input has."""

import numpy as np

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument, FirstSample, PerStep
from layerloom.core.engine.cpu.kernels import elementwise as kernels
from layerloom.core.engine.cpu.kernels import functions
from layerloom.core.engine.cpu.steps.copies import in_layout
from layerloom.core.engine.cpu.steps.finish import absorb_relu
from layerloom.core.engine.cpu.tape import Tape, Tensor, doubles
from layerloom.core.program.operations.elementwise import Apply, Drop, Sum, Times
from layerloom.core.program.random_stream import place_keys


def record_function(tape: Tape, operation: Apply) -> None:
    x = tape.tensors[operation.x]
    y = tape.tensors[operation.y] = tape.new(x.layout, x)
    function = functions.FUNCTIONS.index(operation.function)
    common: dict[str, Argument] = {
        "numbers": doubles(operation.a, operation.b),
        "size": y.buffer.size,
        "function": function,
    }
    tape.call(functions.apply_function, x=x.buffer, y=y.buffer, **common)
    if function == functions.POWER:
        # A power alone can make the padding infinite.
        marks = np.zeros(x.layout.size)
        marks[x.layout.offsets] = 1
        tape.call(kernels.keep_marked, x=y.buffer, marks=tape.reals(marks), size=y.buffer.size, period=len(marks))
    kept = y if function in functions.SLOPE_FROM_OUTPUT else x

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x, in_place_of=dy)
        tape.call(functions.apply_function_backward, dx=dx, dy=dy, x=kept.buffer, add=add, **common)


def _in_one_layout(tape: Tape, operation: Sum | Times) -> tuple[Tensor, Tensor]:
    x, other = sorted((tape.tensors[value] for value in operation.inputs), key=lambda tensor: -tensor.layout.size)
    return x, in_layout(tape, other, x.layout)


def record_times(tape: Tape, operation: Times) -> None:
    x, other = _in_one_layout(tape, operation)
    y = tape.tensors[operation.y] = tape.new(x.layout, x, other)
    tape.call(kernels.multiply_values, x=x.buffer, other=other.buffer, y=y.buffer, size=y.buffer.size, add=False)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        for source, factor in ((x, other), (other, x)):
            if source.learns:
                dx, add = tape.gradient_into(source)
                tape.call(kernels.multiply_values, x=dy, other=factor.buffer, y=dx, size=dy.size, add=add)


def record_sum(tape: Tape, operation: Sum) -> None:
    x, other = _in_one_layout(tape, operation)
    relu = absorb_relu(tape, operation.y)
    y = tape.tensors[relu.y if relu else operation.y] = tape.new(x.layout, x, other)
    tape.call(kernels.add_values, x=x.buffer, other=other.buffer, y=y.buffer, size=y.buffer.size, rectify=bool(relu))

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        first, second = (x, other) if x.learns else (other, x)
        dx, add = tape.gradient_into(first, in_place_of=dy)
        at_other, add_other = (
            tape.gradient_into(second, dy if add else None) if second.learns else (Buffer(dy.size), False)
        )
        tape.call(
            kernels.add_values_backward,
            dx=dx,
            at_other=at_other,
            dy=dy,
            y=y.buffer if relu else dy,
            size=dy.size,
            rectified=bool(relu),
            add=add,
            add_other=add_other,
        )


def record_dropout(tape: Tape, operation: Drop) -> None:
    x = tape.tensors[operation.y] = tape.tensors[operation.x]
    if not (tape.training and tape.in_training_phase):
        return
    y = tape.tensors[operation.y] = tape.new(x.layout, x)
    keys = np.zeros(x.layout.size, np.uint32)
    keys[x.layout.offsets.ravel()] = place_keys(operation.stream, operation.x.size)
    mask: dict[str, Argument] = {
        "step_key": PerStep(tape.training.step_keys),
        "place_keys": keys.view(np.int32),
        "numbers": doubles(float(np.float32(operation.rate)), 1 / (1 - operation.rate)),
        "first": FirstSample(),
        "samples": tape.samples,
        "size": x.layout.size,
    }
    tape.call(kernels.drop, x=x.buffer, y=y.buffer, add=False, **mask)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x, in_place_of=dy)
        tape.call(kernels.drop, x=dy, y=dx, add=add, **mask)
