"""Recurrent cells."""

import numpy as np

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.recurrence import recur, recur_backward
from layerloom.core.engine.cuda.steps.multiplying import record_weight_gradient
from layerloom.core.engine.cuda.steps.products import dense_shapes
from layerloom.core.engine.cuda.tape import Argument, Tape, learns
from layerloom.core.program.operations.recurrence import Recur


def record_recurrence(tape: Tape, operation: Recur) -> None:
    x, y, (steps, gates, units) = tape.buffers[operation.x], tape.result(operation), operation.x.shape
    before, memory = Buffer(y.size), Buffer(y.size) if operation.cell == "lstm" else None
    common: dict[str, Argument] = {"outer": x, "inner": Buffer(x.size), "before": before, "memory": memory}
    common |= {"weight": operation.weight, "samples": tape.samples, "steps": steps, "gates": gates, "units": units}
    tape.by_blocks(recur, tape.samples, y=y, bias=operation.bias or np.zeros(gates * units), **common)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        (dx, add), d_inner, carried = (
            tape.gradient_into(x) if x.learns else (Buffer(x.size), False),
            Buffer(x.size),
            tape.new(2 * units),
        )
        tape.by_blocks(
            recur_backward, tape.samples, dy=dy, d_outer=dx, d_inner=d_inner, carried=carried, add=add, **common
        )
        if learns(operation.weight, operation.bias):
            shapes = dense_shapes(tape.samples * steps, units, gates * units)
            record_weight_gradient(tape, shapes, before, d_inner, operation.weight, operation.bias)
