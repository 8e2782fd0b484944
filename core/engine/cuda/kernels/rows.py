"""Softmax and normalising along an axis of `count` numbers that lie `inner` apart. A thread takes a whole row."""

import math

from layerloom.core.engine.cuda.kernel import Kernel, Reals, helper, real
from layerloom.core.engine.cuda.kernels.common import put, split, thread_share


@helper
def _row_start(row: int, count: int, inner: int) -> int:
    outer, place = split(row, inner)
    return outer * count * inner + place


@Kernel
def softmax(x: Reals, y: Reals, rows: int, count: int, inner: int) -> None:
    for row in thread_share(rows):
        start = _row_start(row, count, inner)
        largest, total = x[start], real(0)
        for at in range(count):
            largest = x[start + at * inner] if x[start + at * inner] > largest else largest
        for at in range(count):
            total += real(math.exp(x[start + at * inner] - largest))
        for at in range(count):
            y[start + at * inner] = real(math.exp(x[start + at * inner] - largest)) / total


@Kernel
def softmax_backward(dy: Reals, y: Reals, dx: Reals, rows: int, count: int, inner: int, add: bool) -> None:
    for row in thread_share(rows):
        start, mean = _row_start(row, count, inner), real(0)
        for at in range(count):
            mean += y[start + at * inner] * dy[start + at * inner]
        for at in range(count):
            put(dx, start + at * inner, y[start + at * inner] * (dy[start + at * inner] - mean), add)


@Kernel
def normalise(
    x: Reals, y: Reals, spreads: Reals, rows: int, count: int, inner: int, epsilon: float, centre: bool
) -> None:
    for row in thread_share(rows):
        start, mean, squares = _row_start(row, count, inner), real(0), real(0)
        if centre:
            for at in range(count):
                mean += x[start + at * inner]
            mean /= real(count)
        for at in range(count):
            squares += (x[start + at * inner] - mean) * (x[start + at * inner] - mean)
        spread = real(math.sqrt(squares / real(count) + epsilon if centre else squares))
        spread = epsilon if not centre and spread < epsilon else spread
        spreads[row] = spread
        for at in range(count):
            y[start + at * inner] = (x[start + at * inner] - mean) / spread


@Kernel
def normalise_backward(
    dy: Reals,
    y: Reals,
    dx: Reals,
    spreads: Reals,
    rows: int,
    count: int,
    inner: int,
    epsilon: float,
    centre: bool,
    add: bool,
) -> None:
    for row in thread_share(rows):
        start, mean, along = _row_start(row, count, inner), real(0), real(0)
        for at in range(count):
            mean += dy[start + at * inner]
            along += dy[start + at * inner] * y[start + at * inner]
        if centre:
            mean, along = mean / real(count), along / real(count)
        else:
            mean, along = real(0), along if spreads[row] > epsilon else real(0)
        for at in range(count):
            place = start + at * inner
            put(dx, place, (dy[place] - mean - y[place] * along) / spreads[row], add)
