"""Softmax, and normalising within a sample."""

import math

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.rows import normalise, normalise_backward, softmax, softmax_backward
from layerloom.core.engine.cuda.tape import Tape
from layerloom.core.program.operations.normalising import Normalise
from layerloom.core.program.operations.softmax import SoftmaxOver


def record_softmax(tape: Tape, operation: SoftmaxOver) -> None:
    x, y, sizes = tape.buffers[operation.x], tape.result(operation), _sizes(tape, operation)
    tape.by_threads(softmax, sizes["rows"], x=x, y=y, **sizes)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.by_threads(softmax_backward, sizes["rows"], dy=dy, y=y, dx=dx, add=add, **sizes)


def record_normalise(tape: Tape, operation: Normalise) -> None:
    x, y, sizes = tape.buffers[operation.x], tape.result(operation), _sizes(tape, operation)
    spreads, rule = Buffer(sizes["rows"]), {"epsilon": operation.epsilon, "centre": operation.centre, **sizes}
    tape.by_threads(normalise, sizes["rows"], x=x, y=y, spreads=spreads, **rule)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.by_threads(normalise_backward, sizes["rows"], dy=dy, y=y, dx=dx, spreads=spreads, add=add, **rule)


def _sizes(tape: Tape, operation: SoftmaxOver | Normalise) -> dict[str, int]:
    count, *inner = operation.x.shape[operation.axis :]
    return {"rows": tape.samples * operation.x.size // count, "count": count, "inner": math.prod(inner)}
