"""Softmax."""

import numpy as np

from layerloom.core.engine.arena import Buffer
from layerloom.core.engine.cpu.kernels.softmax import softmax, softmax_backward
from layerloom.core.engine.cpu.steps.copies import read
from layerloom.core.engine.cpu.tape import Tape
from layerloom.core.program.operations.softmax import SoftmaxOver


def record_softmax(tape: Tape, operation: SoftmaxOver) -> None:
    x = read(tape, operation.x, operation.axis)
    y = tape.tensors[operation.y] = tape.new(x.layout, x)
    count = operation.x.shape[operation.axis]
    size, pitch = y.buffer.size, tape.pitch(count)
    tape.call(softmax, x=x.buffer, y=y.buffer, real=tape.reals(np.ones(count)), size=size, count=count, pitch=pitch)

    @tape.backward(y)
    def _(dy: Buffer) -> None:
        dx, add = tape.gradient_into(x)
        tape.call(softmax_backward, dx=dx, dy=dy, y=y.buffer, size=size, pitch=pitch, add=add)
