"""The product of two values, as attention needs it."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.native.tile import ADD, STORE
from layerloom.core.engine.cpu.steps.copies import call_copy, find_runs, read
from layerloom.core.engine.cpu.steps.jobs import Jobs, Matrix, for_each_sample
from layerloom.core.engine.cpu.tape import Tape, Tensor
from layerloom.core.program.operations.products import PairProduct


def record_pair_product(tape: Tape, operation: PairProduct) -> None:
    a, b = (read(tape, value, -1) for value in operation.inputs)
    y = tape.tensors[operation.y] = tape.new(tape.along(operation.y.shape, -1), a, b)
    _multiply(tape, a, a.layout.offsets, b, y, STORE)

    @tape.backward(y)
    def _(gradient: Buffer) -> None:
        dy = Tensor(gradient, y.layout)
        if b.learns:
            db, add = tape.gradient_into(b)
            _multiply(tape, a, a.layout.offsets.swapaxes(-1, -2), dy, Tensor(db, b.layout), ADD if add else STORE)
        if a.learns:
            swapped = b.layout.offsets.swapaxes(-1, -2)
            turned = tape.new(tape.along(swapped.shape, -1))
            runs = find_runs(swapped, turned.layout.offsets)
            call_copy(tape, b.buffer, turned.buffer, runs, (b.layout.size, turned.layout.size), clear=True)
            da, add = tape.gradient_into(a)
            _multiply(tape, dy, dy.layout.offsets, turned, Tensor(da, a.layout), ADD if add else STORE)


def _multiply(tape: Tape, a: Tensor, offsets: Array, b: Tensor, out: Tensor, finish: int) -> None:
    """a is read through `offsets`, and so may be transposed. b and out have their last axis innermost."""
    (rows, summed), columns = offsets.shape[-2:], b.layout.shape[-1]
    jobs = Jobs(tape)
    first = jobs.table(
        for_each_sample(tape, offsets[..., 0], a.layout.size),
        for_each_sample(tape, out.layout.offsets[..., 0], out.layout.size),
    )
    steps = jobs.table(offsets.reshape(-1, summed)[0], np.arange(summed) * tape.pitch(columns))
    panels = Matrix(summed, columns, tape.lanes).panels
    for number, start in enumerate(for_each_sample(tape, b.layout.offsets[..., 0, 0], b.layout.size).tolist()):
        span = range(first + number * rows, first + (number + 1) * rows)
        for column, width in panels:
            jobs.add(span, range(steps, steps + summed), start + column, column, column, width)
    jobs.call(a.buffer, b.buffer, out.buffer, None, finish)
