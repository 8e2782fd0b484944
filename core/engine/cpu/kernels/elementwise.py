"""Kernels that treat each number by itself, and so suit any layout."""

from layerloom.core.engine.cpu.kernels.copying import put
from layerloom.core.engine.cpu.native.kernel import Kernel
from layerloom.core.engine.cpu.native.maths import scramble, uniform
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Reals
from layerloom.core.engine.cpu.native.vectors import fma, lanes, load, store, where


@Kernel
def add_values(x: Reals, other: Reals, y: Reals, size: int, rectify: bool) -> None:
    for at in range(0, size, lanes(x)):
        added = load(x, at) + load(other, at)
        store(y, at, where(added < 0, 0, added) if rectify else added)


@Kernel
def add_values_backward(
    dx: Reals, at_other: Reals, dy: Reals, y: Reals, size: int, rectified: bool, add: bool, add_other: bool
) -> None:
    """Either gradient may lie where dy does."""
    for at in range(0, size, lanes(dy)):
        gradient = where(load(y, at) > 0, load(dy, at), 0) if rectified else load(dy, at)
        put(dx, at, gradient, add)
        put(at_other, at, gradient, add_other)


@Kernel
def multiply_values(x: Reals, other: Reals, y: Reals, size: int, add: bool) -> None:
    for at in range(0, size, lanes(x)):
        put(y, at, load(x, at) * load(other, at), add)


@Kernel
def keep_marked(x: Reals, marks: Reals, size: int, period: int) -> None:
    """Zeroes the places whose mark is 0. The marks repeat."""
    for first in range(0, size, period):
        for at in range(0, period, lanes(x)):
            store(x, first + at, where(load(marks, at) > 0, load(x, first + at), 0))


@Kernel
def rescale(x: Reals, y: Reals, weight: Reals, bias: Reals, size: int, pitch: int) -> None:
    for row in range(0, size, pitch):
        for at in range(0, pitch, lanes(x)):
            store(y, row + at, fma(load(x, row + at), load(weight, at), load(bias, at)))


@Kernel
def rescale_backward(
    dx: Reals, dy: Reals, x: Reals, weight: Reals, at_weight: Reals, at_bias: Reals, size: int, pitch: int, add: bool
) -> None:
    for row in range(0, size, pitch):
        for at in range(0, pitch, lanes(x)):
            gradient = load(dy, row + at)
            put(at_weight, at, gradient * load(x, row + at), True)
            put(at_bias, at, gradient, True)
            put(dx, row + at, gradient * load(weight, at), add)


@Kernel
def pass_on(source: Reals, target: Reals, size: int, add: bool) -> None:
    for at in range(0, size, lanes(source)):
        put(target, at, load(source, at), add)


@Kernel
def drop(
    x: Reals,
    y: Reals,
    step_key: Indices,
    place_keys: Indices,
    numbers: Doubles,
    first: int,
    samples: int,
    size: int,
    add: bool,
) -> None:
    """`numbers` holds the rate and the scale of what is kept. The mask is drawn again for the backward pass."""
    rate, scale = numbers[0], numbers[1]
    for sample in range(samples):
        key = scramble(step_key[0] + first + sample)
        for at in range(0, size, lanes(x)):
            kept = uniform(place_keys, at, key, x) >= rate
            put(y, sample * size + at, load(x, sample * size + at) * where(kept, scale, 0), add)
