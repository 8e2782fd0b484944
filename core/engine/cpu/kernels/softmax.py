"""Softmax along rows of `count` numbers that lie `pitch` apart."""

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.maths import exp
from layerloom.core.engine.cpu.native.pointers import Reals
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, store, total, where


@Kernel
def softmax(x: Reals, y: Reals, real: Reals, size: int, count: int, pitch: int) -> None:
    """`real` is 1 in the lanes that hold a number and 0 in the padding."""
    for row in range(0, size, pitch):
        largest = x[row]
        for at in range(1, count):
            largest = max(largest, x[row + at])
        added = splat(x, 0)
        for at in range(0, pitch, lanes(x)):
            share = where(load(real, at) > 0, exp(load(x, row + at) - largest), 0)
            store(y, row + at, share)
            added += share
        whole = total(added)
        for at in range(row, row + pitch, lanes(x)):
            store(y, at, load(y, at) / whole)


@Kernel
def softmax_backward(dx: Reals, dy: Reals, y: Reals, size: int, pitch: int, add: bool) -> None:
    for row in range(0, size, pitch):
        added = splat(y, 0)
        for at in range(row, row + pitch, lanes(y)):
            added = fma(load(y, at), load(dy, at), added)
        mean = total(added)
        for at in range(row, row + pitch, lanes(y)):
            put(dx, at, load(y, at) * (load(dy, at) - mean), add)
