"""Operations that treat each number by itself."""

from dataclasses import asdict

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cuda.kernels.elementwise import FUNCTIONS, apply, bend_backward, combine, dropout, pass_on
from layerloom.core.engine.cuda.tape import STRAIGHT, Bend, Tape
from layerloom.core.program.operations.elementwise import Apply, Drop, Sum, Times
from layerloom.core.program.random_stream import place_keys


def unbend(tape: Tape, bend: Bend, y: Buffer, dy: Buffer) -> None:
    """Takes a gradient back through a fused activation, in place."""
    if bend != STRAIGHT:
        tape.by_threads(bend_backward, y.size, dy=dy, y=y, size=y.size, **asdict(bend))


def record_function(tape: Tape, operation: Apply) -> None:
    x, y = tape.buffers[operation.x], tape.result(operation)
    common = {"size": x.size, "function": FUNCTIONS.index(operation.function), "a": operation.a, "b": operation.b}
    tape.by_threads(apply, x.size, x=x, dy=None, out=y, backward=False, add=False, **common)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x, dy)
        tape.by_threads(apply, x.size, x=x, dy=dy, out=dx, backward=True, add=add, **common)


def record_sum(tape: Tape, operation: Sum) -> None:
    (x, other), y = (tape.buffers[value] for value in operation.inputs), tape.result(operation)
    bend = tape.absorb_bend(operation.y)
    tape.by_threads(combine, y.size, x=x, other=other, y=y, size=y.size, times=False, add=False, **asdict(bend))

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        unbend(tape, bend, y, dy)
        learning = [each for each in (x, other) if each.learns]
        for number, each in enumerate(learning, 1):
            # The last may take the gradient over, since nothing else reads it afterwards.
            dx, add = tape.gradient_into(each, dy if number == len(learning) else None)
            if dx is not dy:
                tape.by_threads(pass_on, y.size, x=dy, y=dx, size=y.size, add=add)


def record_times(tape: Tape, operation: Times) -> None:
    (x, other), y = (tape.buffers[value] for value in operation.inputs), tape.result(operation)
    common = {"size": y.size, "times": True, **asdict(STRAIGHT)}
    tape.by_threads(combine, y.size, x=x, other=other, y=y, add=False, **common)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        for own, factor in ((x, other), (other, x)):
            if own.learns:
                dx, add = tape.gradient_into(own)
                tape.by_threads(combine, y.size, x=dy, other=factor, y=dx, add=add, **common)


def record_dropout(tape: Tape, operation: Drop) -> None:
    x = tape.buffers[operation.y] = tape.buffers[operation.x]
    if not tape.is_training:
        return
    y, size = tape.result(operation), operation.x.size

    def drop(source: Buffer, target: Buffer, add: bool) -> None:
        keys = {"clock": tape.clock, "step_keys": tape.step_keys, "place_keys": place_keys(operation.stream, size)}
        numbers = {"samples": tape.samples, "size": size, "rate": operation.rate, "factor": 1 / (1 - operation.rate)}
        tape.by_threads(dropout, y.size, x=source, y=target, add=add, **keys, **numbers)

    drop(x, y, False)
    tape.backward(y)(lambda dy: drop(dy, *tape.gradient_into(x, dy)))
