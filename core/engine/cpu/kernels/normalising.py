"""Normalising rows of `count` numbers that lie `pitch` apart. `real` is 1 in a row's lanes and 0 in its padding."""

import math

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.pointers import Doubles, Reals, ahead
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, splat, store, total


@Kernel
def normalise(
    x: Reals, y: Reals, divisors: Reals, real: Reals, epsilon: Doubles, rows: int, count: int, pitch: int, centre: bool
) -> None:
    """Notes each row's divisor, negated where it is just epsilon and so doesn't depend on the row."""
    for row in range(rows):
        source, target = ahead(x, row * pitch), ahead(y, row * pitch)
        added, squares = splat(x, 0), splat(x, 0)
        for at in range(0, pitch if centre else 0, lanes(x)):
            added = fma(load(source, at), load(real, at), added)
        mean = total(added) / count
        for at in range(0, pitch, lanes(x)):
            value = (load(source, at) - mean) * load(real, at)
            store(target, at, value)
            squares = fma(value, value, squares)
        divisor = math.sqrt(total(squares) / count + epsilon[0] if centre else total(squares))
        divisors[row] = -epsilon[0] if not centre and divisor <= epsilon[0] else divisor
        factor = 1 / abs(divisors[row])
        for at in range(0, pitch, lanes(x)):
            store(target, at, load(target, at) * factor)


@Kernel
def normalise_backward(
    dx: Reals,
    dy: Reals,
    y: Reals,
    divisors: Reals,
    real: Reals,
    rows: int,
    count: int,
    pitch: int,
    centre: bool,
    add: bool,
) -> None:
    for row in range(rows):
        first, added, aligned = row * pitch, splat(y, 0), splat(y, 0)
        for at in range(first, first + pitch, lanes(y)):
            added += load(dy, at)
            aligned = fma(load(dy, at), load(y, at), aligned)
        mean = total(added) / count if centre else 0.0
        along = total(aligned) / count if centre else total(aligned) * (divisors[row] > 0)
        factor = 1 / abs(divisors[row])
        for at in range(0, pitch, lanes(y)):
            gradient = load(dy, first + at) - mean - load(y, first + at) * along
            put(dx, first + at, gradient * load(real, at) * factor, add)
