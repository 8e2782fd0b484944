"""Recurrent layers: for each step a product and a cell, and then one product for the whole weight gradient."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.instructions import Argument, GradientOf, Within
from layerloom.core.engine.cpu.kernels.elementwise import pass_on
from layerloom.core.engine.cpu.kernels.product import settle_gradient
from layerloom.core.engine.cpu.kernels.recurrence import KEPT, cell_step, cell_step_backward
from layerloom.core.engine.cpu.native.tile import ADD, STORE
from layerloom.core.engine.cpu.parameters import Packing
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.steps.jobs import Matrix, Part, add_matrix_gradient, for_each_sample, multiply
from layerloom.core.engine.cpu.tape import Tape
from layerloom.core.program.operations.recurrence import Recur


def record_recurrence(tape: Tape, operation: Recur) -> None:
    weight, bias = operation.weight, operation.bias
    x = read(tape, operation.x, -1)
    y = tape.tensors[operation.y] = tape.new(tape.along(operation.y.shape, -1), x, weight, bias)
    steps, gates, units = operation.x.shape
    pitch = tape.pitch(units)
    width, columns, each_unit = gates * pitch, x.layout.offsets[0].ravel(), np.arange(units)
    matrix = Matrix(units, width, tape.lanes)
    tape.parameters.declare(weight, lambda: matrix.packing(each_unit, columns[:, None]))
    if bias:
        tape.parameters.declare(bias, lambda: Packing(columns, width))

    def rows(size: int) -> Array:
        return np.arange(tape.samples) * size

    inner = Buffer(tape.samples * width)
    cell: dict[str, Argument] = {
        "states": y.buffer,
        "kept": Buffer(KEPT * y.buffer.size),
        "steps": steps,
        "samples": tape.samples,
        "gates": gates,
        "pitch": pitch,
    }
    # The state before the first step is zero, so that product sums over nothing.
    from_nothing, from_state = (
        multiply(tape, [Part(rows(y.layout.size), rows(width), summed, summed)], matrix)
        for summed in (each_unit[:0], each_unit)
    )
    for step in range(steps):
        jobs = from_state if step else from_nothing
        jobs.call(Within(y.buffer, max(step - 1, 0) * pitch), weight, inner, bias, STORE)
        tape.call(cell_step, outer=x.buffer, inner=inner, step=step, **cell)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x) if x.learns else (Buffer(x.buffer.size), False)
        at_outer, at_inner, at_memory = Buffer(dx.size) if add else dx, Buffer(dx.size), Buffer(tape.samples * pitch)
        transposed, each_row = Matrix(len(columns), units, tape.lanes), np.arange(len(columns))
        packed = tape.parameters.repack(weight, "transposed", lambda: transposed.packing(each_row[:, None], each_unit))
        to_state = multiply(tape, [Part(rows(x.layout.size), rows(y.layout.size), columns, each_row)], transposed)
        for step in reversed(range(steps)):
            tape.call(
                cell_step_backward,
                at_outer=at_outer,
                at_inner=at_inner,
                at_states=dy,
                at_memory=at_memory,
                step=step,
                **cell,
            )
            if step:
                to_state.call(Within(at_inner, step * width), packed, Within(dy, (step - 1) * pitch), None, ADD)
        if add:
            tape.call(pass_on, source=at_outer, target=dx, size=dx.size, add=True)
        if weight.trainable and steps > 1:
            before = for_each_sample(tape, np.arange(steps - 1) * pitch, y.layout.size)
            after = for_each_sample(tape, np.arange(1, steps) * width, x.layout.size)
            part = Part(before, after, each_unit, each_unit)
            add_matrix_gradient(tape, part, matrix, y.buffer, at_inner, GradientOf(weight))
        if bias and bias.trainable:
            tape.call(
                settle_gradient,
                dy=at_inner,
                y=at_inner,
                bias=GradientOf(bias),
                size=dx.size,
                pitch=width,
                rectified=False,
                biased=True,
            )
